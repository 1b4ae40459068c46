// A compile that a JIT library runs in its own process, on its way through the cache.
#pragma once

#include "hawk/ext.hpp"
#include "modules/launcher/events.hpp"

namespace hawk::jit_libraries {

/// The settings of the environment and of hawk.toml. Throws if one is bad.
const Context& process_context();
/// Says on stderr, once, that the library goes on without the cache.
void report_fault(const std::exception& fault);

/// What a library is about to compile.
struct Subject {
  std::string library;  ///< Such as "nvrtc".
  std::string label;    ///< It tells people which kernel this is, and groups it with earlier ones.
  Digest key;
  Roots roots{};
};

class HookAction : public RecordAction {
 public:
  HookAction(Session& session, const RequestContext& context, Subject subject);

  /// Finds or computes the result, and counts what became of it.
  void run();
  std::string title() const override { return subject_.label; }
  std::vector<Put> records() override;

 protected:
  /// Has the library compile. Sets `record`, or else returns why there is nothing to store.
  virtual std::optional<launcher::Event> compile() = 0;

  const RequestContext& context_;
  const Subject subject_;
  std::vector<Fact> facts_;  ///< The key in words. It must be complete after `compile`.

 private:
  bool compute() override;
  std::string history_prefix() const;

  Session& session_;
  launcher::Event event_;
};

}  // namespace hawk::jit_libraries
