// What python/_hawk_triton.py calls. Triton makes the key, and its files are the value.
#include <unistd.h>

#include "modules/jit_libraries/hook_action.hpp"

namespace hawk::jit_libraries {
namespace {

// The callback through which bytes go either way.
using Deliver = void (*)(void* to, const char* bytes, std::size_t length);
// It delivers the value, and then lines of a fact's three fields between tabs. If Triton fails, it
// delivers nothing.
using Compile = void (*)(Deliver deliver, void* to);

// A Python that is shutting down unwinds any thread that calls it. The process is about to end, so
// the thread waits for that, since unwinding further would abort it.
template <class Callback, class... Arguments>
void call_python(Callback callback, Arguments... arguments) {
  try {
    callback(arguments...);
  } catch (...) {
    for (;;) ::pause();
  }
}

class TritonAction : public HookAction {
 public:
  TritonAction(Session& session, const RequestContext& context, Subject subject, Compile callback)
      : HookAction(session, context, std::move(subject)), compile_(callback) {}

 private:
  std::optional<launcher::Event> compile() override {
    Strings parts;
    const Deliver collect = [](void* to, const char* bytes, std::size_t length) {
      static_cast<Strings*>(to)->emplace_back(bytes, length);
    };
    call_python(compile_, collect, &parts);
    if (parts.size() != 2) return launcher::Event{.reason = "compile-failed"};
    record.emplace().blobs.push_back({"files", std::move(parts[0])});
    for (const auto& line : split(parts[1], "\n")) {
      const auto fields = split(line, "\t");
      if (fields.size() == 3) facts_.push_back({fields[0], fields[1], fields[2]});
    }
    return std::nullopt;
  }

  const Compile compile_;
};

}  // namespace
}  // namespace hawk::jit_libraries

/// Delivers the value if the cache has it, and else calls `compile`. After a fault it may do
/// neither. Returns 1 if the user has forbidden the compile, and then delivers the message.
extern "C" int hawk_jit_triton(const char* key, const char* label,
                               hawk::jit_libraries::Compile compile,
                               hawk::jit_libraries::Deliver deliver) noexcept {
  using namespace hawk;
  using namespace hawk::jit_libraries;
  try {
    Session session(process_context());
    const auto request = session.resolve({});
    const auto context = session.context_for(request);
    const auto digest = Sha256().add_field("triton 1").add_field(key).finish();
    TritonAction action(session, context, {"triton", label, digest}, compile);
    action.run();
    if (action.source == Action::Source::computation) return 0;
    const auto& bytes = action.result().blobs.front().bytes;
    call_python(deliver, nullptr, bytes.data(), bytes.size());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) {
      call_python(deliver, nullptr, error.what(), std::string_view(error.what()).size());
      return 1;
    }
    report_fault(error);
  } catch (const std::exception& fault) {
    report_fault(fault);
  }
  return 0;
}
