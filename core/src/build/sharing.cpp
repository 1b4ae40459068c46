#include "build/sharing.hpp"

namespace hawk {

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
    if (!is_current(*record, step.roots, files)) {
      if (!step.unfit) step.unfit = Record{std::move(record->inputs), std::move(record->pins)};
      return false;
    }
    for (Input& input : record->inputs) {
      if (uses_content(input.use)) input.stamp = files.settled_stamp(locate(input, step.roots));
    }
    record->source = step.label;
    step.record = std::move(record);
    return step.is_fetched = true;
  });
}

void share(Tier& tier, const Step& step, Record record) {
  const Span span(step.plan.setup.session, "send to the remote cache");
  forget_stamps(record);
  tier.put(shared_name(step), encode(record));
}

}  // namespace hawk
