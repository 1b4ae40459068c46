#include "hawk/ext.hpp"

namespace hawk::tensorcore {
namespace {

std::vector<SettingSpec> tensorcore_settings() {
  return {{.name = "tensorcore.profile",
           .help = "The GPU to simulate where none is named: a generation, a product, an arch or a "
                   ".toml file."}};
}

}  // namespace

extern constexpr Module module{.settings = tensorcore_settings};

}  // namespace hawk::tensorcore
