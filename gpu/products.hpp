// The names under which GPUs are sold.
#pragma once

#include <span>
#include <string>

namespace hawk::gpu {

struct Products {
  std::string_view arch;
  bool is_common;  ///< Whether the arch is in wide use. Its first product is the best known.
  std::string_view names;
};

std::span<const Products> products();
/// Normalises a product's name, so that different spellings of one product compare equal.
std::string product_key(std::string_view name);
/// Empty if no product has this name.
std::string_view arch_of_product(std::string_view name);
/// What to tell a user who gave a product's name for an arch. Empty if it is no such name.
std::string hint_for_product(std::string_view name);

}  // namespace hawk::gpu
