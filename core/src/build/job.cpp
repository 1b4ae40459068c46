#include "build/job.hpp"

#include <algorithm>

#include "build/execute.hpp"

namespace hawk {
namespace {

// What the link found is final, but only a unit may know the symbols of the name expressions.
std::vector<Kernel> with_names_from(const std::vector<Kernel>& compiled, std::vector<Kernel> linked,
                                    const Plan& plan) {
  const auto& expressions = plan.setup.settings.at("name_expressions").items;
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

void add_step(Entry& entry, const Step& step) {
  if (step.error) throw Error(*step.error);
  // That the objects differ is no news when a unit has said why.
  if (step.unit || entry.changed.empty()) {
    for (const auto& change : step.changed) {
      if (std::ranges::count(entry.changed, change) == 0) entry.changed.push_back(change);
    }
  }
  entry.hit &= !step.is_miss;
  if (step.is_miss || (step.is_fetched && entry.hit))
    entry.origin = entry.hit ? "remote" : "compiler";
  if (step.is_miss && step.unit) {
    for (const auto& arch : step.unit->archs) add_unique(entry.compiled, arch);
    add_unique(entry.compiled_sources, step.label);
  }
  if (!step.record) return;
  const auto& kernels = step.record->kernels;
  if (step.unit) {
    entry.kernels.insert(entry.kernels.end(), kernels.begin(), kernels.end());
  } else if (!kernels.empty()) {
    entry.kernels = with_names_from(entry.kernels, kernels, step.plan);
  }
  // Every arch tends to raise the same warnings.
  const auto log = log_for_user(step, step.record->log);
  if (entry.log.find(log) == std::string::npos) entry.log += log;
}

// The same before and after the units are compiled.
std::string output_key(const Job& job) {
  Sha256 key;
  key.add_field(job.plan.output.emit).add_field(join(job.plan.images, " "));
  for (const auto& unit : job.units) key.add_field(unit.key);
  if (job.plan.is_linked) key.add_field(link_step(job.plan, {}).key);
  return hex(key.finish());
}

}  // namespace

Job::Job(Plan its_plan, Ledger* its_ledger) : plan(std::move(its_plan)), ledger(its_ledger) {
  for (const auto& unit : plan.units) units.emplace_back(compile_step(plan, unit)).ledger = ledger;
}

Step* Job::add_link() {
  const auto is_done = [](const Step& unit) { return unit.record.has_value(); };
  if (!plan.is_linked || !std::ranges::all_of(units, is_done)) return nullptr;
  link.emplace(link_step(plan, units)).ledger = ledger;
  return &*link;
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
  entry.opt_level = plan.setup.settings.text("opt_level");
  if (!plan.plugin.accepts_opt_level) entry.ignored.emplace_back("opt_level");
  entry.images = plan.images;
  entry.details = plan.details;
  for (const auto& unit : units) add_step(entry, unit);
  if (link) add_step(entry, *link);
  return entry;
}

std::vector<const Step*> Job::steps() const {
  std::vector<const Step*> all;
  for (const Step& unit : units) all.push_back(&unit);
  if (link) all.push_back(&*link);
  return all;
}

void Job::add_dependencies_to(Dependencies& dependencies) const {
  dependencies.files.insert(plan.toolchain.files.begin(), plan.toolchain.files.end());
  for (const Step* step : steps()) {
    dependencies.is_complete &= step->record && !step->is_doubtful;
    if (!step->record) continue;
    for (const Input& input : step->record->inputs) {
      const Root* root = find_root(step->roots, input.root);
      if (input.use == Use::folder) continue;
      if (input.use != Use::absent) {
        dependencies.files.insert(locate(input, step->roots));
      } else if (root && !root->is_toolchain) {
        dependencies.missing.insert(locate(input, step->roots));
      }
    }
  }
}

void Job::move_binary_to(Entry& entry) {
  auto blobs = link && link->record ? std::move(link->record->blobs) : pack(plan, units);
  entry.binary = std::move(blobs.front().bytes);
  for (auto& blob : std::span(blobs).subspan(1)) entry.extras[blob.name] = std::move(blob.bytes);
}

}  // namespace hawk
