#include "build/sharing.hpp"

#include <cstring>

namespace hawk {
namespace {

// A fetched record has no stamps, and hashing the toolchain's headers would be most of its cost.
// But kernels share those, so the stamps that this machine has checked for one serve the others.
class KnownStamps {
 public:
  KnownStamps(const Step& step, Record& record) : cache_(step.plan.setup.cache()) {
    Sha256 list;
    for (Input& input : record.inputs) {
      const Root* root = find_root(step.roots, input.root);
      if (root && !root->is_toolchain) continue;
      inputs_.push_back(&input);
      list.add({reinterpret_cast<const char*>(&input.use), 1});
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
    stamps == known_ ? cache_.touch(key_) : cache_.offer(key_, std::move(stamps));
  }

 private:
  Cache& cache_;
  std::vector<Input*> inputs_;
  std::string key_, known_;
};

void add_stamps(Record& record, const Roots& roots, FileView& files) {
  for (Input& input : record.inputs) {
    if (uses_content(input.use)) {
      input.stamp = files.settled_stamp(locate(input, roots));
    } else if (input.use == Use::absent && !input.stamp) {
      input.stamp = files.witness_of_absence(locate(input, roots));
    }
  }
}

}  // namespace

std::string shared_name(const Step& step) {
  return record_type::entry + step.key;
}

void fetch_shared(Tier& tier, const std::vector<Step*>& steps, FileView& files) {
  const Span span(steps.front()->plan.setup.session, "ask the remote cache");
  Strings names;
  for (const Step* step : steps) names.push_back(shared_name(*step));
  tier.get(names, [&](std::size_t index, std::string_view bytes) {
    Step& step = *steps[index];
    auto record = decode(bytes);
    if (!record || record->blobs.empty()) return false;
    forget_stamps(*record);
    const KnownStamps known(step, *record);
    known.apply();
    if (!is_current(*record, step.roots, files)) {
      if (!step.unfit) step.unfit = Record{std::move(record->inputs), std::move(record->pins)};
      return false;
    }
    add_stamps(*record, step.roots, files);
    known.remember();
    record->source = step.label;
    step.record = std::move(record);
    return step.is_fetched = true;
  });
}

void share(Tier& tier, const Step& step, Record record) {
  const Span span(step.plan.setup.session, "send to the remote cache");
  KnownStamps(step, record).remember();
  forget_stamps(record);
  tier.put(shared_name(step), encode(record));
}

}  // namespace hawk
