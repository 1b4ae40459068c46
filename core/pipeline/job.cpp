#include "core/pipeline/job.hpp"

#include <algorithm>

#include "core/pipeline/execute.hpp"
#include "core/pipeline/module.hpp"
#include "core/pipeline/scheduler.hpp"
#include "util/format.hpp"
#include "util/machine.hpp"

namespace hawk::inline core::inline pipeline {
namespace {

constexpr std::size_t large_objects_bytes = 16 << 20;

// What the link found is final, but only a unit may know the symbols of the name expressions.
std::vector<Kernel> with_names_from(const std::vector<Kernel>& compiled, std::vector<Kernel> linked,
                                    const Plan& plan) {
  const auto& expressions = plan.context.settings().at("name_expressions").items;
  for (const Kernel& known : compiled) {
    if (!contains(expressions, known.name)) continue;
    for (Kernel& kernel : linked) {
      if (kernel.symbol == known.symbol && !contains(expressions, kernel.name))
        kernel.name = known.name;
    }
    if (std::ranges::count(linked, known.name, &Kernel::name) == 0) linked.push_back(known);
  }
  return linked;
}

void add_step(Entry& entry, const StepAction& action) {
  if (action.error) throw Error(*action.error);
  const Step& step = action.step;
  if (action.is_miss()) {
    // That the objects differ is no news when a unit has said why.
    const bool is_news = step.unit || entry.changed.empty();
    for (const auto& change : action.changed) {
      if (is_news && std::ranges::count(entry.changed, change) == 0)
        entry.changed.push_back(change);
    }
    if (std::exchange(entry.hit, false) || action.origin != "compiler")
      entry.origin = action.origin;
  } else if (action.source == Action::Source::tier && entry.hit) {
    entry.origin = "remote";
  }
  if (action.is_miss() && step.unit) {
    for (const auto& arch : step.unit->archs) add_unique(entry.compiled, arch);
    add_unique(entry.compiled_sources, step.label);
  }
  if (!action.record) return;
  for (const Fact& detail : action.record->facts) entry.details[detail.name] = detail.value;
  const auto& kernels = action.record->kernels;
  if (step.unit) {
    entry.kernels.insert(entry.kernels.end(), kernels.begin(), kernels.end());
  } else if (!kernels.empty()) {
    entry.kernels = with_names_from(entry.kernels, kernels, step.plan);
  }
  // Every arch tends to raise the same warnings.
  const auto log = log_for_user(step, action.record->log);
  if (!holds(entry.log, log)) entry.log += log;
}

// This key is the same before and after the units are compiled.
std::string output_key(const Job& job) {
  Sha256 key;
  key.add_field(job.plan.output.emit).add_field(join(job.plan.images, " "));
  for (const auto& unit : job.units) key.add_field(unit.step.key);
  if (job.plan.is_linked) key.add_field(link_step(job.plan, {}).key);
  return hex(key.finish());
}

}  // namespace

StepAction::StepAction(Step its_step)
    : RecordAction({record_type::entry, its_step.key, its_step.layout},
                   {.max_wait = its_step.plan.context.settings().duration("timeout")},
                   its_step.roots, its_step.plan.context.cache()),
      step(std::move(its_step)) {}

bool StepAction::accept(std::string value, Source from, InputChecker& checker) {
  if (!RecordAction::accept(std::move(value), from, checker)) return false;
  if (from == Source::tier) result().source = step.label;
  return true;
}

bool StepAction::compute() {
  // Unrecorded, because this runs on any thread. The fast path checks the result again.
  const auto context = step.plan.context.with(step.plan.context.system.unrecorded());
  const Span span(context.diagnostics, step.title());
  auto [made, why_not, maker] = execute(*this, context);
  record = std::move(made);
  origin = std::move(maker);
  is_uncacheable = !why_not.empty();
  if (is_uncacheable)
    context.warn({"uncacheable", format_text("{} is not cached: {}", step.label, why_not)});
  return !is_uncacheable;
}

std::vector<Put> StepAction::records() {
  result().stored_at = nanoseconds_since_1970();
  auto all = RecordAction::records();
  if (const auto history = first_hook(&Module::history_record)) all.push_back(history(*this));
  return all;
}

Job::Job(Plan its_plan) : plan(std::move(its_plan)) {
  for (const auto& unit : plan.units) units.emplace_back(compile_step(plan, unit));
}

StepAction* Job::add_link() {
  if (!plan.is_linked || link) return nullptr;
  std::vector<LinkInput> inputs;
  for (const StepAction& unit : units) {
    if (!unit.record) return nullptr;
    inputs.push_back({unit.step.label, unit.record->blobs});
  }
  return &link.emplace(link_step(plan, inputs));
}

bool Job::misses_link_without_objects() {
  std::vector<std::string*> objects;
  std::size_t bytes = 0;
  for (StepAction& unit : units) {
    if (unit.source != Action::Source::store || !unit.record) return false;
    for (Blob& blob : unit.record->blobs) bytes += objects.emplace_back(&blob.bytes)->size();
  }
  StepAction* const added = bytes > large_objects_bytes ? add_link() : nullptr;
  if (!added) return false;
  for (std::string* object : objects) std::string().swap(*object);
  if (look_up_all({added}, Goal::look_up).empty()) return false;
  link.reset();
  units.clear();
  for (const auto& unit : plan.units) units.emplace_back(compile_step(plan, unit));
  return true;
}

Entry Job::describe() const {
  Entry entry;
  entry.hit = true;
  entry.origin = "cache";
  entry.key = output_key(*this);
  entry.plugin = plan.plugin.name;
  entry.toolchain = plan.toolchain.version;
  entry.emit = plan.output.emit;
  entry.extension = plan.output.extension;
  entry.opt_level = plan.context.settings().text("opt_level");
  if (!plan.plugin.accepts_opt_level) entry.ignored.emplace_back("opt_level");
  entry.images = plan.images;
  entry.details = plan.details;
  for (const auto& unit : units) add_step(entry, unit);
  if (link) add_step(entry, *link);
  return entry;
}

std::vector<const StepAction*> Job::actions() const {
  std::vector<const StepAction*> all;
  for (const StepAction& unit : units) all.push_back(&unit);
  if (link) all.push_back(&*link);
  return all;
}

void Job::add_inputs_to(BuildInputs& inputs) const {
  inputs.files.insert(plan.toolchain.files.begin(), plan.toolchain.files.end());
  for (const auto& file : plan.context.request.flag_files) inputs.files.insert(file);
  for (const StepAction* action : actions()) {
    inputs.is_complete &= action->record && !action->is_uncacheable;
    if (!action->record) continue;
    for (const Input& input : action->record->inputs) {
      const Root* root = find_root(action->roots, input.root);
      if (input.kind == AccessKind::folder) continue;
      if (input.kind != AccessKind::absent) {
        inputs.files.insert(locate(input, action->roots));
      } else if (root && !root->is_toolchain) {
        inputs.missing.insert(locate(input, action->roots));
      }
    }
  }
}

void Job::move_binary_to(Entry& entry) {
  auto blobs = link && link->record ? std::move(link->record->blobs) : pack(plan, units);
  entry.binary = std::move(blobs.front().bytes);
  for (auto& blob : std::span(blobs).subspan(1)) entry.extras[blob.name] = std::move(blob.bytes);
}

}  // namespace hawk::inline core::inline pipeline
