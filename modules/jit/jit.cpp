#include "hawk/jit.hpp"

#include <unistd.h>

#include <list>

#include "hawk/ext.hpp"
#include "hawk/tune.hpp"
#include "modules/jit/revived_scopes.hpp"
#include "modules/runtime/function.hpp"
#include "modules/tune/shapes.hpp"
#include "modules/tune/workload.hpp"

namespace hawk {
namespace jit {

constexpr std::size_t most_keys = 16;

// Everything that selects a function, apart from the arguments.
struct JitKey {
  // Comparing pointers is enough, because setenv gives a new value a new address.
  std::vector<const char*> variables;
  Scopes scopes;
  std::optional<tuning::Sharing> sharing{};
  std::map<std::string, Function> functions{};

  static JitKey current() {
    JitKey now{{}, thread_scopes()};
    for (char** item = environ; item && *item; ++item) now.variables.push_back(*item);
    return now;
  }

  bool is_current() const {
    char** item = environ;
    for (const char* variable : variables) {
      if (!item || *item != variable) return false;
      ++item;
    }
    return (!item || !*item) && scopes == thread_scopes();
  }

  std::string key_of(std::span<const Argument> arguments) const {
    const Device device = runtime::device_of(arguments);
    std::string key = {static_cast<char>(device.target), static_cast<char>(device.index)};
    return sharing ? key + tuning::shapes_of(arguments, *sharing) : key;
  }
};

}  // namespace jit

using jit::JitKey;

struct Jit::State {
  const Context context;
  const Request request;
  const std::string kernel;
  const Scopes scopes = thread_scopes();

  std::mutex mutex{};
  std::list<JitKey> keys{};
  // Each binary is loaded once, however many keys lead to it.
  std::map<Digest, Function> by_binary{};

  JitKey* current_key() {
    const auto found = std::ranges::find_if(keys, &JitKey::is_current);
    return found == keys.end() ? nullptr : &*found;
  }
};

Jit::Jit(Context context, Request request, std::string kernel)
    : state_(std::make_shared<State>(std::move(context), std::move(request), std::move(kernel))) {}

std::optional<Function> Jit::find(std::span<const Argument> arguments) const {
  const std::lock_guard lock(state_->mutex);
  const JitKey* jit_key = state_->current_key();
  if (!jit_key) return std::nullopt;
  const auto found = jit_key->functions.find(jit_key->key_of(arguments));
  return found == jit_key->functions.end() ? std::nullopt : std::optional(found->second);
}

Function Jit::prepare(std::span<const Argument> arguments, const BuildOptions& options,
                      std::vector<Warning>* warnings) const {
  return prepare(arguments, options, warnings, {});
}

Function Jit::prepare(std::span<const Argument> arguments, const BuildOptions& options,
                      std::vector<Warning>* warnings, const TuneOptions& tuning) const {
  if (auto known = find(arguments)) return std::move(*known);
  auto now = JitKey::current();
  Tuned tuned;
  {
    const jit::RevivedScopes revived(state_->scopes);
    now.sharing = tuning::sharing_of(state_->context, state_->request);
    tuned =
        tune(state_->context, state_->request,
             {state_->kernel, std::vector(arguments.begin(), arguments.end())}, options, tuning);
  }
  if (warnings) std::ranges::move(tuned.result.warnings, std::back_inserter(*warnings));
  const auto digest = tuning::binary_digest(tuned.result);
  const auto function = tuning::function_in(std::move(tuned.result), state_->kernel);

  const std::lock_guard lock(state_->mutex);
  JitKey* jit_key = now.is_current() ? state_->current_key() : nullptr;
  if (!jit_key) jit_key = &state_->keys.emplace_front(std::move(now));
  if (state_->keys.size() > jit::most_keys) state_->keys.pop_back();
  const Function& loaded = state_->by_binary.try_emplace(digest, function).first->second;
  jit_key->functions.insert_or_assign(jit_key->key_of(arguments), loaded);
  return loaded;
}

}  // namespace hawk
