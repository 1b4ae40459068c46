#include "core/action/record_action.hpp"

#include <cstring>

namespace hawk::inline core::inline action {
namespace {

constexpr std::size_t states_per_layout = 16;

// A state is named by what it requires, so that storing it again replaces it.
Digest state_of(const InputSet& set) {
  Sha256 state;
  for (const auto& [root, path] : set.pins) state.add_field(root).add_field(path);
  for (const auto& input : set.inputs) {
    state.add({reinterpret_cast<const char*>(&input.kind), 1});
    state.add_field(input.root).add_field(input.path).add_field(input.digest).add_field(input.twin);
  }
  for (const auto& [root, path, text] : set.links)
    state.add_field(root).add_field(path).add_field(text);
  for (const auto& [wanted, digest] : set.searches)
    state.add_field(wanted.second).add_field(digest);
  return state.finish().substr(0, 16);
}

// A fetched record has no stamps, and hashing the toolchain's headers would be most of its cost.
// But kernels share those, so the stamps that this machine has checked for one serve the others.
class KnownStamps {
 public:
  KnownStamps(LocalCache& cache, const Roots& roots, Record& record) : cache_(cache) {
    Sha256 list;
    for (Input& input : record.inputs) {
      const Root* root = find_root(roots, input.root);
      if (root && !root->is_toolchain) continue;
      inputs_.push_back(&input);
      list.add({reinterpret_cast<const char*>(&input.kind), 1});
      list.add_field(root ? root->path : input.root).add_field(input.path).add_field(input.digest);
    }
    key_ = record_type::stamps + list.finish();
    known_ = cache_.get(key_).value_or("");
  }

  void apply() const {
    if (known_.size() != inputs_.size() * sizeof(Stamp)) return;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      Stamp stamp;
      std::memcpy(&stamp, &known_[i * sizeof stamp], sizeof stamp);
      if (stamp != Stamp()) inputs_[i]->stamp = stamp;
    }
  }

  void remember() const {
    std::string stamps;
    for (const Input* input : inputs_) stamps += input->stamp.value_or(Stamp()).bytes();
    if (stamps == known_) return cache_.touch(key_);
    cache_.put_deferred(key_, std::move(stamps));
  }

 private:
  LocalCache& cache_;
  std::vector<Input*> inputs_;
  std::string key_, known_;
};

void add_stamps(Record& record, const Roots& roots, InputChecker& files) {
  for (Input& input : record.inputs) {
    if (uses_content(input.kind)) {
      input.stamp = files.settled_stamp(locate(input, roots));
    } else if (input.kind == AccessKind::absent && !input.stamp) {
      input.stamp = files.folder_stamp_proving_absence(locate(input, roots));
    }
  }
}

}  // namespace

bool RecordAction::accept(std::string value, Source from, InputChecker& checker) {
  auto found = decode(std::move(value));
  if (!found || (key.type == record_type::entry && found->blobs.empty())) return false;
  if (from == Source::tier ? !accept_shared(*found, checker) : !checker.is_current(*found, roots)) {
    return false;
  }
  record = std::move(found);
  return true;
}

bool RecordAction::accept_shared(Record& shared, InputChecker& checker) {
  shared.forget_stamps();
  const KnownStamps known(cache_, roots, shared);
  known.apply();
  if (!checker.is_current(shared, roots)) {
    if (!unfit) unfit = std::move(static_cast<InputSet&>(shared));
    return false;
  }
  auto before = std::exchange(checker.system, checker.system.with_users_paths(users_paths()));
  add_stamps(shared, roots, checker);
  checker.system = std::move(before);
  known.remember();
  return true;
}

std::vector<Put> RecordAction::records() {
  std::vector<Put> all;
  Put& put = all.emplace_back(key.name() + key.layout, encode(result()));
  if (!key.layout.empty()) {
    put.group_length = put.key.size();
    put.group_limit = states_per_layout;
    put.key += state_of(result());
  }
  return all;
}

std::string RecordAction::shared_value() {
  Record shared = result();
  KnownStamps(cache_, roots, shared).remember();
  shared.forget_stamps();
  return encode(shared);
}

void RecordAction::note_evidence(InputChecker& checker) const {
  if (!checker.system.is_recording()) return;
  if (!record || stored_key.empty() || !checker.is_current(*record, roots)) {
    return checker.system.mark_uncacheable();
  }
  checker.system.note_record(stored_key);
}

}  // namespace hawk::inline core::inline action
