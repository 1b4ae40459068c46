// How bundles take part in builds.
#include "modules/bundle/prebuilt.hpp"
#include "modules/bundle/provenance.hpp"

namespace hawk::bundle {
namespace {

std::vector<SettingSpec> bundle_specs() {
  return {{"bundle_path", SettingType::paths, Effect::none, "",
           "Bundles that are searched before the cache. One that answers needs no compiler."}};
}

void add_provenance(const Job& job, Entry& entry) {
  if (const auto provenance = provenance_of(job)) entry.provenance = encode(*provenance);
}

}  // namespace

extern constexpr Module module{.settings = bundle_specs,
                               .warnings = "bundle-skipped",
                               .answer = find_prebuilt,
                               .annotate = add_provenance};

}  // namespace hawk::bundle
