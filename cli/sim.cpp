// hawk sim matmul, compare, dot and profiles.
#include "cli/sim.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "modules/tensorcore/lines.hpp"
#include "modules/tensorcore/npy.hpp"
#include "modules/tensorcore/problem.hpp"

namespace hawk::cli {
namespace {

using namespace tensorcore;

std::optional<Format> given_format(const Strings& names) {
  return names.empty() ? std::nullopt : std::optional(parse_format(names.back()));
}

// Those of A and B, from the like of "bf16" or "e4m3-e5m2".
std::pair<std::optional<Format>, std::optional<Format>> input_formats(const SimOptions& sim) {
  if (sim.inputs.empty()) return {};
  const auto& text = sim.inputs.back();
  const auto dash = text.find('-');
  return {parse_format(text.substr(0, dash)), parse_format(text.substr(dash + 1))};
}

// The format and the length of a block, from the like of "ue8m0" or "ue8m0:16".
std::pair<std::optional<Format>, std::size_t> scale_format(const SimOptions& sim) {
  if (sim.scales.empty()) return {};
  if (lower(sim.scales) == "ue8m0:16") return {Format::ue8m0, bundle_length};
  const Format format = parse_format(sim.scales);
  if (!is_scale(format)) throw Error(ErrorKind::usage, "--scales takes ue8m0, ue8m0:16 or ue4m3");
  return {format, format == Format::ue8m0 ? scale_block : bundle_length};
}

Gemm read_product(const Options& options, const Profile* gpu) {
  const SimOptions& sim = options.sim;
  const auto& files = options.inputs;
  const auto [of_a, of_b] = input_formats(sim);
  Gemm product{.a = read_npy(files.at(0), {of_a, sim.round, "--input"}),
               .b = read_npy(files.at(1), {of_b, sim.round, "--input"}),
               .alpha = sim.alpha,
               .beta = sim.beta,
               .output = given_format(sim.outputs),
               .instruction = sim.instruction,
               .recipe = sim.recipe};
  if (!of_a && !can_pair(product.a.format, product.b.format)) {
    throw Error(
        ErrorKind::input,
        fmt::format("{} is {} and {} is {}; give them one format, or choose it with --input",
                    quote(files[0]), to_string(product.a.format), quote(files[1]),
                    to_string(product.b.format)));
  }
  if (!sim.accumulate.empty()) product.accumulate = parse_format(sim.accumulate);
  if (!sim.bias.empty()) product.bias = read_npy(sim.bias, {Format::fp32, sim.round});
  if (!sim.scales.empty() && sim.scale_a.empty())
    throw Error(ErrorKind::usage, "--scales needs --scale-a and --scale-b");
  const Reading of_scales{scale_format(sim).first.value_or(Format::fp32), sim.round, "--scales"};
  if (!sim.scale_a.empty()) product.scale_a = read_npy(sim.scale_a, of_scales);
  if (!sim.scale_b.empty()) product.scale_b = read_npy(sim.scale_b, of_scales);
  // The accumulator's format is needed to read C, on which it does not depend.
  Gemm without_c = product;
  if (without_c.beta) without_c.beta = 0;
  product.accumulate = accumulator_of(product, Problem(without_c), gpu);
  if (files.size() > 2) product.c = read_npy(files[2], {product.accumulate, sim.round, "--output"});
  return product;
}

void run_matmul(const Invocation& invocation, Report& report) {
  const SimOptions& sim = invocation.options.sim;
  const Profile profile = chosen_profile(invocation);
  const Gemm product = read_product(invocation.options, &profile);
  const Problem problem(product);
  const Mode mode = choose_mode(profile, problem.a, problem.b,
                                accumulator_of(product, problem, &profile), sim.instruction);
  const Tensor d = gemm(profile, product, {sim.threads, sim.reference});
  write_npy(sim.out, d);
  report.json = {
      {"path", sim.out}, {"shape", d.shape}, {"gpu", profile.name}, {"mode", mode_json(mode)}};
  report.text = sim.out + ": " + shape_text(d.shape) + " on " + profile.name + ", " +
                mode_text(mode) + " (evidence: " + mode.evidence + ")";
}

// Formats the value with the fewest digits that identify it as a float.
std::string value_text(Format format, std::uint32_t word) {
  if (format == Format::int32) return std::to_string(static_cast<std::int32_t>(word));
  return fmt::to_string(static_cast<float>(to_double(format, word)));
}

Json comparison_json(const Comparison& found) {
  Json groups = Json::array();
  for (const Agreement& group : found.groups) {
    Json worst = Json::array();
    for (const auto& [index, word, baseline, ulps] : group.worst) {
      worst.push_back({{"index", index}, {"ulps", ulps}, {"word", word}, {"baseline", baseline}});
    }
    groups.push_back({{"gpus", group.gpus},
                      {"different", group.different},
                      {"max_ulps", group.max_ulps},
                      {"median_ulps", group.median_ulps},
                      {"worst", worst}});
  }
  return {{"format", to_string(found.format)},
          {"shape", found.shape},
          {"groups", groups},
          {"matches", found.matches}};
}

std::string comparison_text(const Comparison& found, const std::string& baseline) {
  const auto size = Tensor{.shape = found.shape}.size();
  std::vector<Strings> rows = {{"GPUS", "DIFFERENT", "MEDIAN ULPS", "MAX ULPS"}};
  std::vector<Strings> places = {{"GPU", "AT", "ULPS", "VALUE", "BASELINE"}};
  for (const Agreement& group : found.groups) {
    rows.push_back({join(group.gpus, " "), std::to_string(group.different),
                    std::to_string(group.median_ulps), std::to_string(group.max_ulps)});
    for (const auto& each : group.worst) {
      places.push_back({&each == group.worst.data() ? group.gpus[0] : "", shape_text(each.index),
                        std::to_string(each.ulps), value_text(found.format, each.word),
                        value_text(found.format, each.baseline)});
    }
  }
  return std::to_string(size) + " " + std::string(to_string(found.format)) + " results against " +
         baseline + "\n\n" + table(rows) + (places.size() > 1 ? "\n" + table(places) : "");
}

std::string recipes_text(const std::vector<Attempt>& attempts) {
  constexpr std::size_t most_shown = 8;
  std::vector<Strings> rows = {{"RECIPE", "GPUS"}};
  for (const Attempt& each : attempts) {
    const auto recipe = each.recipe.empty() ? "K in order" : each.recipe;
    const auto same =
        std::ranges::find_if(rows, [&](const Strings& row) { return row[0] == recipe; });
    if (same == rows.end()) {
      rows.push_back({recipe, each.gpu});
    } else {
      same->back() += " " + each.gpu;
    }
  }
  const std::size_t hidden = rows.size() - std::min(rows.size(), most_shown + 1);
  rows.resize(rows.size() - hidden);
  return table(rows) +
         (hidden == 0 ? "" : fmt::format("and {} more, which --json lists\n", hidden));
}

void run_compare(const Invocation& invocation, Report& report) {
  const SimOptions& sim = invocation.options.sim;
  CompareOptions options{.execution = {sim.threads, sim.reference}};
  for (const auto& list : sim.gpus) {
    for (const auto& name : split(list, ",")) options.gpus.push_back(find_profile(trim(name)));
  }
  const Gemm product = read_product(invocation.options, nullptr);
  if (!sim.result.empty()) {
    const bool is_narrow = product.output && size_of(*product.output) == 1;
    options.result = read_npy(sim.result, {is_narrow ? product.output : std::nullopt});
  }
  const auto [found, recipes, doubt] = identify(product, options);
  report.json = comparison_json(found);
  report.text = comparison_text(found, options.result ? sim.result : found.matches.at(0));
  if (!options.result) return;
  report.json["doubt"] = doubt.empty() ? Json() : Json(doubt);
  report.json["recipes"] = Json::array();
  for (const auto& [gpu, recipe, different] : recipes) {
    report.json["recipes"].push_back({{"gpu", gpu}, {"recipe", recipe}, {"different", different}});
  }
  if (found.matches.empty()) {
    if (!recipes.empty()) report.text += "\nThe nearest:\n" + recipes_text(recipes);
    report.error = Error(ErrorKind::check, "none of these GPUs gives " + quote(sim.result) +
                                               (doubt.empty() ? "" : ": " + doubt));
  } else {
    report.text += "\n" + sim.result + " could come from " + join(found.matches, ", ") + "\n" +
                   recipes_text(recipes) + doubt;
  }
}

LineFormats line_formats(const Invocation& invocation) {
  const SimOptions& sim = invocation.options.sim;
  const auto [of_a, of_b] = input_formats(sim);
  const auto [scales, block] = scale_format(sim);
  Factor a(Tensor{of_a.value_or(Format::fp32)});
  const Factor b(Tensor{of_b.value_or(Format::fp32)});
  if (scales) a.scales = Tensor{*scales};
  a.block = block;
  const Format input = a.words.format;
  const Format natural = is_integer(input)       ? Format::int32
                         : input == Format::fp64 ? input
                                                 : Format::fp32;
  const Mode mode = choose_mode(chosen_profile(invocation), a, b,
                                given_format(sim.outputs).value_or(natural), sim.instruction);
  return {mode.model, b.words.format == Format::fp32 ? Format::tf32 : b.words.format, scales,
          block};
}

void run_dot(const Invocation& invocation, Report& report) {
  const LineFormats formats = line_formats(invocation);
  report.json["d"] = Json::array();
  answer_lines(formats, STDIN_FILENO, [&](const Strings& words) {
    for (const auto& word : words) {
      if (invocation.options.json) {
        report.json["d"].push_back(word);
      } else {
        std::puts(word.c_str());
      }
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
      throw Error(ErrorKind::input, "cannot write the result to standard output");
  });
}

void run_profiles(const Invocation& invocation, Report& report) {
  const auto& names = invocation.options.inputs;
  const auto shown = names.empty() ? profiles() : std::vector{find_profile(names[0])};
  std::vector<Strings> rows = {{"PROFILE", "ARCHS", "INPUTS", "HARDWARE DATA"}};
  for (const Profile& profile : shown) {
    report.json["profiles"].push_back(profile_json(profile));
    Strings inputs;
    std::size_t measured = 0;
    for (const Mode& mode : profile.modes) {
      add_unique(inputs, std::string(to_string(mode.model.input)));
      measured += mode.evidence == "hardware";
    }
    rows.push_back({profile.name, join(profile.archs, " "), join(inputs, " "),
                    measured == 0
                        ? "none"
                        : std::to_string(measured) + " of " + std::to_string(profile.modes.size()) +
                              " modes, from " + join(profile.measured_on, ", ")});
  }
  report.text = names.empty() ? table(rows) : to_toml(shown[0]);
}

}  // namespace

Profile chosen_profile(const Invocation& invocation) {
  const auto& gpus = invocation.options.sim.gpus;
  return gpus.empty() ? configured_profile(invocation.context) : find_profile(gpus.back());
}

std::string mode_text(const Mode& mode) {
  return std::string(to_string(mode.model.input)) + " to " +
         std::string(to_string(mode.model.output)) +
         (mode.instruction.empty() ? "" : " by " + mode.instruction);
}

Json mode_json(const Mode& mode) {
  const Model& model = mode.model;
  Json json = {{"input", to_string(model.input)},
               {"output", to_string(model.output)},
               {"instruction", mode.instruction.empty() ? Json() : Json(mode.instruction)},
               {"evidence", mode.evidence},
               {"scheme", to_string(model.scheme)},
               {"group", model.group}};
  if (aligns(model.scheme)) json["fraction_bits"] = model.fraction_bits;
  if (!has_own_rounding(model.scheme)) return json;
  json["result_bits"] = model.result_bits;
  json["rounding"] = to_string(model.rounding);
  json["min_exponent"] = model.min_exponent;
  return json;
}

Json profile_json(const Profile& profile) {
  Json modes = Json::array();
  for (const Mode& mode : profile.modes) modes.push_back(mode_json(mode));
  return {{"name", profile.name},
          {"archs", profile.archs},
          {"instructions", profile.instructions},
          {"measured_on", profile.measured_on},
          {"modes", modes}};
}

void run_sim(const Invocation& invocation, Report& report) {
  const auto& command = invocation.options.command;
  if (command == "sim matmul") return run_matmul(invocation, report);
  if (command == "sim compare") return run_compare(invocation, report);
  if (command == "sim dot") return run_dot(invocation, report);
  if (command == "sim characterize") return run_sim_characterize(invocation, report);
  if (command == "sim verify") return run_sim_verify(invocation, report);
  run_profiles(invocation, report);
}

}  // namespace hawk::cli
