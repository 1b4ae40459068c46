// The record holds inputs, and as facts the fixed defines and one outcome: how often the file was
// wanted, or its name and stamp, or that it was refused.
#include "build/preparation.hpp"

#include <unistd.h>

#include <algorithm>

#include "util/machine.hpp"

namespace hawk {
namespace {

using Clock = std::chrono::steady_clock;

// Below this there is too little to save.
constexpr std::chrono::milliseconds slow(100);

Fact refusal() {
  return {"refused", "", ""};
}

}  // namespace

Preparation::State Preparation::read_state() const {
  Cache& cache = step_.plan.setup.cache();
  const auto& defines = step_.plan.setup.settings.at("defines").items;
  auto record = decode(cache.get(key_).value_or("?"));
  if (!record) return {{}, false, defines};
  State state{std::move(*record)};
  FileView files(cache);
  state.is_current = is_current(state.record, step_.roots, files);
  bool has_fixed_defines = true;
  for (const auto& [what, name, value] : state.record.facts) {
    if (what == "define" && contains(defines, value)) state.fixed.push_back(value);
    if (what == "define" && !contains(defines, value)) has_fixed_defines = false;
    if (what == "wanted" && state.is_current)
      state.wants = std::strtoul(value.c_str(), nullptr, 10);
    if (what == "refused") state.is_refused = state.is_current && has_fixed_defines;
    if (what != "file" || !state.is_current) continue;
    const auto file = cache.prepared_files().path(name);
    if (has_fixed_defines && files.stamp(file).bytes() == value) state.file = file;
  }
  return state;
}

void Preparation::write_state(Record record, const Strings& fixed, const Fact& outcome) const {
  record.facts.clear();
  for (const auto& define : fixed) record.facts.push_back({"define", "", define});
  record.facts.push_back(outcome);
  step_.plan.setup.cache().put({{key_, encode(record)}});
}

// Making it takes about three compiles' time, during which the other jobs go on without it. The
// units to come are reckoned to be as many as those in this call, or those before it.
bool Preparation::pays(const State& state) const {
  return state.file.empty() && !state.is_refused &&
         std::max(state.wants, step_.kin->count - 1) >= 2 + (4 * (step_.kin->jobs - 1));
}

std::optional<Strings> Preparation::prepare(const hawk_preparation& wanted) {
  Cache& cache = step_.plan.setup.cache();
  if (!key_.empty() || !wanted.key || !wanted.file || !wanted.make || !cache.can_store()) return {};
  // The files are not synced to the disk, and so are not trusted after a reboot.
  key_ = record_type::preparation + Sha256()
                                        .add(step_.family)
                                        .add(step_.place)
                                        .add_field(boot_identity())
                                        .add(wanted.key)
                                        .finish();
  auto state = read_state();
  if (pays(state)) {
    const auto lock = cache.try_lock(sha256(key_));
    if (!lock) return std::nullopt;
    if (state = read_state(); pays(state)) make(wanted, state.fixed);
    state = read_state();
  } else {
    is_unmet_ = state.file.empty() && !state.is_refused;
  }
  link_ = absolute_path(wanted.file, call_.tools.work_dir());
  ::unlink(link_.c_str());
  if (state.file.empty() || ::symlink(state.file.c_str(), link_.c_str()) != 0) return std::nullopt;
  const Span span(step_.plan.setup.session, std::string("use ") + wanted.file);
  cache.touch(key_);
  used_ = std::move(state.record);
  return state.fixed;
}

void Preparation::make(const hawk_preparation& wanted, Strings fixed) {
  const Span span(step_.plan.setup.session, std::string("prepare ") + wanted.file);
  Cache& cache = step_.plan.setup.cache();
  std::erase_if(fixed, [&](const auto& each) { return !contains(step_.kin->defines, each); });
  auto units_own = std::exchange(call_.tools.seen(), {});
  const auto start = Clock::now();
  const bool is_made = call_.make(wanted, fixed);
  const auto seen = std::exchange(call_.tools.seen(), std::move(units_own));
  if (call_.has_failed()) return;

  Record record;
  FileView files(cache);
  std::optional<Stamp> stamp;
  const auto name =
      hex(key_.substr(1, 16)) + "-" + std::to_string(start.time_since_epoch().count());
  const bool is_slow = Clock::now() - start >= slow;
  const auto doubt = record_inputs(seen, call_.tools.site(step_.roots), files, record);
  if (is_made && is_slow && doubt.empty() && seen.read_with_clock.empty()) {
    stamp = cache.prepared_files().keep(absolute_path(wanted.file, call_.tools.work_dir()), name);
  }
  write_state(std::move(record), fixed,
              stamp ? Fact{"file", name, std::string(stamp->bytes())} : refusal());
}

void Preparation::add_inputs_to(Record& unit) const {
  if (!used_) return;
  unit.inputs = used_->inputs;
  unit.pins = used_->pins;
}

void Preparation::conclude(const Record& unit) {
  if (used_ && !status_of(link_)) return write_state(*used_, read_state().fixed, refusal());
  // A plugin would compile a unit with warnings plainly, to have them word for word.
  if (!is_unmet_ || !unit.log.empty() || Clock::now() - started_ < slow) return;
  // Whoever has the lock may be making it.
  const auto lock = step_.plan.setup.cache().try_lock(sha256(key_));
  const auto state = read_state();
  if (!lock || !state.file.empty()) return;
  Record headers{unit.inputs, unit.pins};
  std::erase_if(headers.inputs, [&](const Input& input) {
    return input.root == "source" && input.path.starts_with(step_.source()->name);
  });
  write_state(std::move(headers), state.fixed, {"wanted", "", std::to_string(state.wants + 1)});
}

}  // namespace hawk
