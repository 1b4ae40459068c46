#pragma once

#include <doctest/doctest.h>

#include <algorithm>

#include "modules/tensorcore/problem.hpp"
#include "util/text.hpp"

namespace hawk::tensorcore {

using WordList = std::vector<std::uint32_t>;

/// Hex words between spaces, where `x*n` repeats one.
inline WordList words_of(std::string_view text) {
  WordList words;
  for (const auto& item : split(text, " \n")) {
    const auto star = item.find('*');
    words.insert(words.end(), star == std::string::npos ? 1 : std::stoul(item.substr(star + 1)),
                 std::stoul(item, nullptr, 16));
  }
  return words;
}

/// From words such as "h100 e4m3 fp32 wgmma".
inline Model model_of(std::string_view text) {
  const auto words = split(text, " _");
  return find_profile(words.at(0))
      .mode(parse_format(words.at(1)), parse_format(words.at(2)), words.size() > 3 ? words[3] : "")
      .model;
}

/// The built-in models, each once.
inline std::vector<Model> distinct_models() {
  std::vector<Model> models;
  for (const Profile& profile : profiles()) {
    for (const Mode& mode : profile.modes) {
      if (std::ranges::count(models, mode.model) == 0) models.push_back(mode.model);
    }
  }
  return models;
}

inline std::string describe(const Model& model) {
  return to_toml({"model", {{model}}});
}

/// Checks one dot product on the reference path, and at each vector width.
inline void check_dot(const std::string& mode, const std::string& of_a, const std::string& of_b,
                      const std::string& of_c, const std::string& d) {
  INFO(mode, ": ", of_a, " by ", of_b, " plus ", of_c);
  const Model model = model_of(mode);
  const WordList a = words_of(of_a), b = words_of(of_b), c = words_of(of_c);
  CHECK(to_hex(model.output, dot(model, a, b, c.at(0))) == d);
  for (const TileCode& code : tile_codes()) {
    const auto fast = multiply(model, make_tensor(model.input, {1, a.size()}, a),
                               make_tensor(model.input, {b.size(), 1}, b),
                               make_tensor(model.output, {}, c), {}, &code);
    CHECK(to_hex(model.output, fast.d.word(0)) == d);
  }
}

}  // namespace hawk::tensorcore
