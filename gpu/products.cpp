#include "gpu/products.hpp"

#include <array>

#include "gpu/arch_list.hpp"
#include "util/text.hpp"

namespace hawk::gpu {
namespace {

constexpr auto all_products = std::to_array<Products>({
    {"sm_37", false, "K80"},
    {"sm_52", false, "M40, M60"},
    {"sm_53", false, "Jetson Nano, Jetson TX1"},
    {"sm_60", false, "P100"},
    {"sm_61", false, "P4, P40, GTX 1050, GTX 1060, GTX 1070, GTX 1080, Titan Xp"},
    {"sm_62", false, "Jetson TX2"},
    {"sm_70", true, "V100, V100S, Titan V"},
    {"sm_72", false, "Jetson Xavier"},
    {"sm_75", true,
     "T4, GTX 1650, GTX 1660, RTX 2060, RTX 2070, RTX 2080, Titan RTX, "
     "Quadro RTX 4000, Quadro RTX 5000, Quadro RTX 6000, Quadro RTX 8000"},
    {"sm_80", true, "A100, A30, A800"},
    {"sm_86", true,
     "RTX 3090, RTX 3050, RTX 3060, RTX 3070, RTX 3080, A2, A10, A10G, A16, A40, RTX A2000, "
     "RTX A4000, RTX A4500, RTX A5000, RTX A6000"},
    {"sm_87", true, "Jetson Orin, Jetson Orin Nano"},
    {"sm_89", true,
     "RTX 4090, RTX 4050, RTX 4060, RTX 4070, RTX 4080, L4, L20, L40, L40S, RTX 1000 Ada, "
     "RTX 2000 Ada, RTX 4000 Ada, RTX 5000 Ada, RTX 6000 Ada"},
    {"sm_90", true, "H100, H200, H20, H800, GH200"},
    {"sm_100", true, "B200, GB200"},
    {"sm_103", true, "B300, GB300"},
    {"sm_110", true, "Jetson Thor"},
    {"sm_120", true,
     "RTX 5090, RTX 5050, RTX 5060, RTX 5070, RTX 5080, RTX PRO 4000, RTX PRO 5000, RTX PRO 6000"},
    {"sm_121", true, "DGX Spark, GB10"},
    {"gfx900", false, "MI25"},
    {"gfx906", false, "MI50, MI60, Radeon VII"},
    {"gfx908", true, "MI100"},
    {"gfx90a", true, "MI250X, MI210, MI250"},
    {"gfx942", true, "MI300X, MI300, MI300A, MI308X, MI325X"},
    {"gfx950", true, "MI355X, MI350X"},
    {"gfx1030", true, "RX 6900, RX 6800, RX 6950, W6800, V620"},
    {"gfx1031", false, "RX 6700, RX 6750"},
    {"gfx1032", false, "RX 6600, RX 6650"},
    {"gfx1100", true, "RX 7900, W7800, W7900"},
    {"gfx1101", false, "RX 7700, RX 7800, W7700"},
    {"gfx1102", false, "RX 7600"},
    {"gfx1200", false, "RX 9060"},
    {"gfx1201", true, "RX 9070, R9700"},
});

// Brands, memory sizes and form factors, which drivers report and which never change the arch.
bool is_decoration(const std::string& word) {
  static const Strings words = {
      "nvidia",      "geforce",   "tesla",  "jetson",  "agx", "nx",  "amd",
      "instinct",    "radeon",    "ai",     "pcie",    "nvl", "oam", "gre",
      "laptop",      "gpu",       "server", "edition", "max", "q",   "generation",
      "workstation", "blackwell", "sff",    "d",       "3e"};
  return contains(words, word) || word.starts_with("sxm") || word.starts_with("hbm") ||
         (word.ends_with("gb") && is_digits(word.substr(0, word.size() - 2)));
}

}  // namespace

std::span<const Products> products() {
  return all_products;
}

std::string product_key(std::string_view name) {
  std::string key;
  for (const auto& word : split(lower(name.substr(0, name.find('/'))), " \t-_")) {
    if (word == "mig") break;
    if (!is_decoration(word) && !(key.empty() && word == "pro")) key += word;
  }
  for (const std::string_view model : {"super", "ti", "xtx", "xt"}) {
    if (key.ends_with(model)) key.resize(key.size() - model.size());
  }
  return key;
}

std::string_view arch_of_product(std::string_view name) {
  const auto key = product_key(name);
  for (const auto& row : all_products) {
    for (const auto& product : split(row.names, ",")) {
      if (product_key(product) == key) return row.arch;
    }
  }
  return {};
}

std::string hint_for_product(std::string_view name) {
  const auto arch = arch_of_product(name);
  return arch.empty() ? "" : "; it is a product, whose arch is " + quote(arch);
}

}  // namespace hawk::gpu
