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

/// What words such as "h100 e4m3 fp32 wgmma" or "b200 e4m3-e5m2 fp32" name.
struct Named {
  explicit Named(std::string_view text) {
    const auto words = split(text, " _"), inputs = split(words.at(1), "-");
    const auto instruction = join(Strings(words.begin() + 3, words.end()), "_");
    model = find_profile(words.at(0))
                .mode(parse_format(inputs.front()), parse_format(words.at(2)), instruction)
                .model;
    b = parse_format(inputs.back());
  }

  Model model;
  Format b;
};

inline Model model_of(std::string_view text) {
  return Named(text).model;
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

/// From words, and after a semicolon perhaps their scales, which may stand for further zeros.
inline Factor factor_of(std::string_view text, Format format, Format scale_format, bool is_b) {
  const auto parts = split(text, ";");
  const auto line = [&](Format its_format, const WordList& words) {
    return make_tensor(its_format, is_b ? Shape{words.size(), 1} : Shape{1, words.size()}, words);
  };
  WordList words = words_of(parts.front());
  if (parts.size() == 1) return line(format, words);
  const WordList scales = words_of(parts.back());
  const std::size_t block = scale_format == Format::ue4m3 ? bundle_length : scale_block;
  words.resize(scales.size() * block);
  Factor factor(line(format, words));
  factor.scales = line(scale_format, scales);
  factor.block = block;
  return factor;
}

/// Checks one dot product on the reference path, and at each vector width.
inline void check_dot(const std::string& mode, const std::string& of_a, const std::string& of_b,
                      const std::string& of_c, const std::string& d,
                      Format scales = Format::ue8m0) {
  INFO(mode, ": ", of_a, " by ", of_b, " plus ", of_c);
  const auto [model, b_format] = Named(mode);
  const Factor a = factor_of(of_a, model.input, scales, false),
               b = factor_of(of_b, b_format, scales, true);
  const Tensor c = make_tensor(model.output, {}, words_of(of_c));
  CHECK(to_hex(model.output, multiply(model, a, b, c, {}, nullptr).d.word(0)) == d);
  for (const TileCode& code : tile_codes()) {
    CHECK(to_hex(model.output, multiply(model, a, b, c, {}, &code).d.word(0)) == d);
  }
}

}  // namespace hawk::tensorcore
