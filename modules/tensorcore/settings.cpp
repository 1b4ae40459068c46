#include "plugin/module.hpp"

namespace hawk {
namespace {

std::vector<Row> tensorcore_rows() {
  return {{.name = "tensorcore.profile",
           .help = "The GPU to simulate where none is named: a generation, a product, an arch or a "
                   ".toml file."}};
}

[[gnu::constructor(101)]] void add_tensorcore_module() {
  modules().push_back({tensorcore_rows});
}

}  // namespace
}  // namespace hawk
