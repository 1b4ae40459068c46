#include "modules/launcher/stored_run.hpp"

#include "modules/launcher/conditions.hpp"
#include "modules/launcher/run_outputs.hpp"
#include "util/machine.hpp"

namespace hawk::launcher {
namespace {

constexpr const char* duration_fact = "microseconds";

Digest layout_of(const WrappedCommand& command) {
  if (command.unit) return command.unit->layout;
  return sha256(command.cwd + "\n" + join(command.reading.movable_folders, "\n")).substr(0, 8);
}

}  // namespace

StoredRun::StoredRun(const WrappedCommand& its_command, char type, Digest digest)
    : RecordAction({type, std::move(digest), layout_of(its_command)},
                   {.max_wait = its_command.context.settings().duration("timeout")},
                   its_command.roots, its_command.context.cache()),
      command(its_command) {}

bool StoredRun::accept(std::string value, Source from, InputChecker& checker) {
  if (!RecordAction::accept(std::move(value), from, checker)) return false;
  auto changes = unmet_conditions(command.context.system, result());
  if (changes.empty()) return true;
  unmet = std::move(changes);
  record.reset();
  return false;
}

// Results that differ only in their conditions must not replace each other.
std::vector<Put> StoredRun::records() {
  auto all = RecordAction::records();
  Put& put = all.front();
  Sha256 state;
  state.add(put.key);
  for (const Fact& fact : result().facts) {
    if (is_condition(fact)) state.add_field(fact.name).add_field(fact.value);
  }
  put.key.replace(put.group_length, std::string::npos, state.finish().substr(0, 16));
  return all;
}

void StoredRun::set_result(Record inputs, std::vector<Blob> outputs, Duration duration) {
  Record& made = record.emplace(std::move(inputs));
  made.blobs = std::move(outputs);
  const bool has_printed = !stdout_of(made.blobs).empty() || !stderr_of(made.blobs).empty();
  if (has_printed && !command.unit) {
    add_condition(command.context.system, terminal_condition, made);
  }
  set_duration(made, duration);
  made.stored_at = nanoseconds_since_1970();
}

void set_duration(Record& record, Duration duration) {
  record.facts.push_back({duration_fact, "", std::to_string(duration.count())});
}

Duration duration_of(const Record& record) {
  const auto& facts = record.facts;
  const auto found = std::ranges::find(facts, duration_fact, &Fact::what);
  return Duration(found == facts.end() ? 0 : std::strtoll(found->value.c_str(), nullptr, 10));
}

}  // namespace hawk::launcher
