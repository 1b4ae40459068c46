#include "hawk/jit.hpp"

#include <unistd.h>

#include <list>

#include "build/session.hpp"
#include "hawk/tune.hpp"
#include "modules/runtime/function.hpp"
#include "modules/tune/workload.hpp"

namespace hawk {
namespace jit {

constexpr std::size_t most_situations = 16;

// All but the arguments that the choice of a function rests on.
struct Situation {
  std::vector<const char*> variables;  // setenv gives a new value a new address.
  Scopes scopes;
  bool depends_on_shapes = false;
  std::map<std::string, Function> functions{};

  static Situation current() {
    Situation now{{}, thread_scopes()};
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
    return depends_on_shapes ? key + tuning::shapes_of(arguments) : key;
  }
};

}  // namespace jit

using jit::Situation;

struct Jit::State {
  const Context context;
  const Request request;
  const std::string kernel;
  const Scopes scopes = thread_scopes();

  std::mutex mutex{};
  std::list<Situation> situations{};
  // None is ever unloaded, as a stream or a graph may still hold its kernels.
  std::map<Digest, Function> by_binary{};

  Situation* current_situation() {
    const auto found = std::ranges::find_if(situations, &Situation::is_current);
    return found == situations.end() ? nullptr : &*found;
  }
};

Jit::Jit(Context context, Request request, std::string kernel)
    : state_(std::make_shared<State>(std::move(context), std::move(request), std::move(kernel))) {}

std::optional<Function> Jit::find(std::span<const Argument> arguments) const {
  const std::lock_guard lock(state_->mutex);
  const Situation* situation = state_->current_situation();
  if (!situation) return std::nullopt;
  const auto found = situation->functions.find(situation->key_of(arguments));
  return found == situation->functions.end() ? std::nullopt : std::optional(found->second);
}

Function Jit::prepare(std::span<const Argument> arguments, const BuildOptions& options,
                      std::vector<Warning>* warnings) const {
  if (auto known = find(arguments)) return std::move(*known);
  auto now = Situation::current();
  Tuned tuned;
  {
    const RevivedScopes revived(state_->scopes);
    Session session(state_->context);
    now.depends_on_shapes = tuning::depends_on_shapes(Setup(session, state_->request).settings);
    tuned = tune(state_->context, state_->request,
                 {state_->kernel, std::vector(arguments.begin(), arguments.end())}, options);
  }
  if (warnings) std::ranges::move(tuned.result.warnings, std::back_inserter(*warnings));
  const auto digest = sha256(tuned.result.artifacts.front().entries.begin()->second.binary);
  const auto function = tuning::function_in(std::move(tuned.result), state_->kernel);

  const std::lock_guard lock(state_->mutex);
  Situation* situation = now.is_current() ? state_->current_situation() : nullptr;
  if (!situation) situation = &state_->situations.emplace_front(std::move(now));
  if (state_->situations.size() > jit::most_situations) state_->situations.pop_back();
  const Function& loaded = state_->by_binary.try_emplace(digest, function).first->second;
  situation->functions.insert_or_assign(situation->key_of(arguments), loaded);
  return loaded;
}

}  // namespace hawk
