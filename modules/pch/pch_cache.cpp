// Files that plugins make once for many units, such as precompiled headers.
//
// A file is made only where it is likely to save time: when many units of one call want it, or
// after slow compiles that wanted it and whose headers have not changed since. Its inputs are
// watched like a unit's, are checked before every use, and become inputs of each unit that uses it.
//
// The file's record holds its inputs. The record's facts are the fixed defines and one of three
// outcomes: how often the file was wanted, its name and stamp, or that it was refused.
#include <unistd.h>

#include <algorithm>

#include "hawk/ext.hpp"
#include "modules/pch/prepared_files.hpp"

namespace hawk::pch {
namespace {

using Clock = std::chrono::steady_clock;

// A record's key is this letter, followed by a hash of what the file depends on.
constexpr char pch_type = 'p';

// A compile that is faster than this has too little to gain from a prepared file.
constexpr std::chrono::milliseconds slow(100);

Fact refusal() {
  return {"refused", "", ""};
}

// The misses of one call that have one source, and could share a file.
struct PchGroup {
  std::size_t count = 0;
  Strings defines;  // The defines that every unit in the group has.
};

PchGroup group_of(const StepAction& action) {
  const Step& own = action.step;
  PchGroup group{0, own.plan.context.settings().at("defines").items};
  for (const StepAction* other : action.batch) {
    const Step& step = other->step;
    if (!step.unit || step.pch_key != own.pch_key || step.source()->digest != own.source()->digest)
      continue;
    ++group.count;
    const auto& defines = step.plan.context.settings().at("defines").items;
    std::erase_if(group.defines, [&](const auto& each) { return !contains(defines, each); });
  }
  return group;
}

class PchCache : public Preparer {
 public:
  explicit PchCache(Compile compile) : compile_(std::move(compile)) {}

  std::optional<Strings> prepare(const hawk_preparation& wanted) override;
  InputSet inputs() const override { return used_.value_or(Record()); }
  void conclude(const Record& unit) override;

 private:
  // What the cache knows of the file.
  struct State {
    Record record;
    bool is_current = false;
    Strings fixed{};  // The defines whose value has never changed.
    std::size_t wants = 0;
    std::string file{};  // The path is set only if the file exists, is intact and suits this unit.
    bool is_refused = false;
  };

  State read_state() const;
  void write_state(Record record, const Strings& fixed, const Fact& outcome) const;
  bool pays(const State& state) const;
  void make(const hawk_preparation& wanted, Strings fixed);

  const Compile compile_;
  const RequestContext& context_ = compile_.context;
  const Step& step_ = compile_.action.step;
  PchGroup group_;
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::string key_, link_;
  bool is_unmet_ = false;
  std::optional<Record> used_;
};

PchCache::State PchCache::read_state() const {
  LocalCache& cache = context_.cache();
  const auto& defines = context_.settings().at("defines").items;
  auto record = decode(cache.get(key_).value_or("?"));
  if (!record) return {{}, false, defines};
  State state{std::move(*record)};
  InputChecker files(cache, context_.system);
  state.is_current = files.is_current(state.record, step_.roots);
  bool has_fixed_defines = true;
  for (const auto& [what, name, value] : state.record.facts) {
    if (what == "define" && contains(defines, value)) state.fixed.push_back(value);
    if (what == "define" && !contains(defines, value)) has_fixed_defines = false;
    if (what == "wanted" && state.is_current)
      state.wants = std::strtoul(value.c_str(), nullptr, 10);
    if (what == "refused") state.is_refused = state.is_current && has_fixed_defines;
    if (what != "file" || !state.is_current) continue;
    const auto file = PreparedFiles(cache.folder(), cache.max_bytes()).path(name);
    if (has_fixed_defines && files.stamp(file).bytes() == value) state.file = file;
  }
  return state;
}

void PchCache::write_state(Record record, const Strings& fixed, const Fact& outcome) const {
  record.facts.clear();
  for (const auto& define : fixed) record.facts.push_back({"define", "", define});
  record.facts.push_back(outcome);
  context_.cache().put({{key_, encode(record)}});
}

// Making the file takes about as long as three compiles, and the other jobs run without it
// meanwhile. The number of future units is estimated from the units in this call, or from the
// earlier ones that wanted the file.
bool PchCache::pays(const State& state) const {
  return state.file.empty() && !state.is_refused &&
         std::max(state.wants, group_.count - 1) >= 2 + (4 * (compile_.action.threads - 1));
}

std::optional<Strings> PchCache::prepare(const hawk_preparation& wanted) {
  LocalCache& cache = context_.cache();
  if (!key_.empty() || !wanted.key || !wanted.file || !wanted.make || !cache.can_store()) return {};
  // The files are not synced to the disk, and so are not trusted after a reboot.
  key_ = pch_type + Sha256()
                        .add(step_.pch_key)
                        .add(step_.layout)
                        .add_field(context_.system.boot_identity())
                        .add(wanted.key)
                        .finish();
  group_ = group_of(compile_.action);
  auto state = read_state();
  if (pays(state)) {
    const auto lock = cache.try_lock(sha256(key_));
    if (!lock) return std::nullopt;
    if (state = read_state(); pays(state)) make(wanted, state.fixed);
    state = read_state();
  } else {
    is_unmet_ = state.file.empty() && !state.is_refused;
  }
  link_ = absolute_path(wanted.file, compile_.work_dir);
  ::unlink(link_.c_str());
  if (state.file.empty() || ::symlink(state.file.c_str(), link_.c_str()) != 0) return std::nullopt;
  const Span span(context_.diagnostics, std::string("use ") + wanted.file);
  cache.touch(key_);
  used_ = std::move(state.record);
  return state.fixed;
}

void PchCache::make(const hawk_preparation& wanted, Strings fixed) {
  const Span span(context_.diagnostics, std::string("prepare ") + wanted.file);
  LocalCache& cache = context_.cache();
  std::erase_if(fixed, [&](const auto& each) { return !contains(group_.defines, each); });
  const auto start = Clock::now();
  auto made = compile_.make(wanted, fixed);
  if (!made) return;

  std::optional<Stamp> stamp;
  const auto name =
      hex(key_.substr(1, 16)) + "-" + std::to_string(start.time_since_epoch().count());
  if (made->is_usable && Clock::now() - start >= slow) {
    stamp = PreparedFiles(cache.folder(), cache.max_bytes())
                .keep(absolute_path(wanted.file, compile_.work_dir), name);
  }
  write_state({std::move(made->inputs)}, fixed,
              stamp ? Fact{"file", name, std::string(stamp->bytes())} : refusal());
}

void PchCache::conclude(const Record& unit) {
  if (used_ && !status_of(link_)) return write_state(*used_, read_state().fixed, refusal());
  // A unit with warnings does not count, because a plugin would compile it without the prepared
  // file to get the exact warning text.
  if (!is_unmet_ || !unit.log.empty() || Clock::now() - started_ < slow) return;
  // Whoever holds the lock may be making the file.
  const auto lock = context_.cache().try_lock(sha256(key_));
  const auto state = read_state();
  if (!lock || !state.file.empty()) return;
  Record headers{static_cast<const InputSet&>(unit)};
  std::erase_if(headers.inputs, [&](const Input& input) {
    return input.root == "source" && input.path.starts_with(step_.source()->name);
  });
  write_state(std::move(headers), state.fixed, {"wanted", "", std::to_string(state.wants + 1)});
}

std::uint64_t trim_files(const std::string& folder, std::uint64_t max_bytes) {
  return PreparedFiles(folder, max_bytes).trim();
}

std::unique_ptr<Preparer> make_preparer(Compile compile) {
  return std::make_unique<PchCache>(std::move(compile));
}

}  // namespace

extern constexpr Module module{.make_preparer = make_preparer, .trim_files = trim_files};

}  // namespace hawk::pch
