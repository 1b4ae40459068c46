#include "modules/launcher/unit_steps.hpp"

#include "exec/watcher/protocol.h"
#include "modules/launcher/steps.hpp"

namespace hawk::launcher {
namespace {

// The variants of a sweep differ in defines that their source uses, so they would share no step.
bool is_in_sweep(const StepAction& action) {
  const auto defines_of = [](const Step& step) -> const Strings& {
    return step.plan.context.settings().at("defines").items;
  };
  const Step& own = action.step;
  return std::ranges::any_of(action.batch, [&](const StepAction* other) {
    const Step& step = other->step;
    return step.unit && step.source()->digest == own.source()->digest &&
           defines_of(step) != defines_of(own);
  });
}

class UnitSteps : public CompileHelper {
 public:
  explicit UnitSteps(const Compile& compile) : compile_(compile) {
    ToolRunner& tools = compile.operation.tools;
    if (tools.delegate || !step_.plan.plugin.launcher.run_steps ||
        !compile.context.cache().can_store() || is_in_sweep(compile.action)) {
      return;
    }
    tools.delegate = [this, &tools](const Command& command, RunLimits& limits, auto flags) {
      auto ran = flags & HAWK_RUN_IN_STEPS ? run(command, limits) : std::nullopt;
      return ran ? std::move(*ran) : tools.run_here(command, limits);
    };
  }

  void add_to(Record& unit) const override {
    if (attempt_) unit.add_all(attempt_->steps.known_inputs());
  }

  void conclude(const Record& /*unit*/) override {
    if (!attempt_) return;
    const auto entries = attempt_->steps.new_entries([&](FileAccesses seen, Record& inputs) {
      forget_stage_links(seen);
      return std::ranges::none_of(seen.paths, std::bind_front(&UnitSteps::is_unrecorded, this)) &&
             record_step(step_, compile_.context, compile_.operation.tools, seen, inputs).empty();
    });
    compile_.context.actions().store(entries, true);
  }

 private:
  struct Attempt {
    Attempt(const Compile& compile, const Command& given, const RunLimits& limits)
        : command(compile.context, compile.action.step, given), runner(command, limits) {}

    const WrappedCommand command;
    Runner runner;
    Steps steps{command, runner};
  };

  std::string stage() const { return compile_.operation.tools.work_dir() + "/" HAWK_STAGE; }

  std::optional<Outcome> run(const Command& command, const RunLimits& limits) {
    if (attempt_) return std::nullopt;
    auto ran = attempt_.emplace(compile_, command, limits).steps.run_all();
    if (!ran) {
      attempt_.reset();
      return std::nullopt;
    }
    forget_stage_links(ran->accesses);
    return Outcome{ran->status, ran->output + ran->errors, std::move(ran->accesses)};
  }

  // The links to the user's folders lead elsewhere in each checkout.
  void forget_stage_links(FileAccesses& seen) const {
    std::erase_if(seen.links, [&](const auto& link) { return parent_of(link.first) == stage(); });
  }

  // A unit's key stands for the files that hawk wrote into the work folder, and a step's does not.
  bool is_unrecorded(const std::pair<const std::string, FileAccess>& seen) const {
    const auto& [path, access] = seen;
    if (access.kind != AccessKind::read || !path_below(path, parent_of(stage()))) return false;
    const auto staged = path_below(path, stage()).value_or("");
    return !find_root(step_.roots, staged.substr(0, staged.find('/')));
  }

  const Compile compile_;
  const Step& step_ = compile_.action.step;
  std::optional<Attempt> attempt_;
};

}  // namespace

std::unique_ptr<CompileHelper> help_with_steps(const Compile& compile) {
  return std::make_unique<UnitSteps>(compile);
}

}  // namespace hawk::launcher
