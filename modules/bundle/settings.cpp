// How bundles take part in builds.
#include "modules/bundle/prebuilt.hpp"
#include "modules/bundle/provenance.hpp"

namespace hawk::bundle {
namespace {

std::vector<Row> bundle_rows() {
  return {{"bundle_path", SettingType::paths, Effect::none, "",
           "Bundles that are searched before the cache. One that answers needs no compiler."}};
}

void add_provenance(const Job& job, Entry& entry) {
  if (const auto provenance = provenance_of(job)) entry.provenance = encode(*provenance);
}

[[gnu::constructor(104)]] void add_bundle_module() {
  modules().push_back({.rows = bundle_rows, .answer = find_prebuilt, .annotate = add_provenance});
}

}  // namespace
}  // namespace hawk::bundle
