// The reference path's steps for AMD's schemes. Each is given its products, and may change them.
#pragma once

#include "modules/tensorcore/terms.hpp"

namespace hawk::tensorcore {

std::uint32_t exact_step(const Model& model, Products& terms, std::uint32_t accumulator);
std::uint32_t pairwise_step(const Model& model, Products& products, std::uint32_t accumulator);
std::uint32_t staged_step(const Model& model, Products& terms, std::uint32_t accumulator);
std::uint32_t complement_step(const Model& model, Products& products, std::uint32_t accumulator);
std::uint32_t floored_step(const Model& model, Products& products, std::uint32_t accumulator);

}  // namespace hawk::tensorcore
