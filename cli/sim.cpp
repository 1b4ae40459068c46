// hawk sim matmul, compare, dot and profiles.
#include "cli/sim.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "modules/tensorcore/lines.hpp"
#include "modules/tensorcore/npy.hpp"
#include "modules/tensorcore/reference.hpp"
#include "modules/tensorcore/tensors.hpp"

namespace hawk::cli {
namespace {

using namespace tensorcore;

std::optional<Format> given_format(const Strings& names) {
  return names.empty() ? std::nullopt : std::optional(parse_format(names.back()));
}

// The matrices of a product, read from their files.
struct Matrices {
  explicit Matrices(const Options& options) {
    const SimOptions& sim = options.sim;
    const auto& files = options.inputs;
    const Reading of_input{given_format(sim.inputs), sim.round, "--input"};
    a = read_npy(files.at(0), of_input);
    b = read_npy(files.at(1), of_input);
    if (a.format != b.format) {
      throw Error(ErrorKind::input, quote(files[0]) + " is " + std::string(to_string(a.format)) +
                                        " and " + quote(files[1]) + " is " +
                                        std::string(to_string(b.format)) +
                                        "; give them one format, or choose it with --input");
    }
    output = given_format(sim.outputs).value_or(Format::fp32);
    if (files.size() > 2) c = read_npy(files[2], {output, sim.round, "--output"});
    execution = {sim.threads, sim.reference};
  }

  Tensor a, b;
  std::optional<Tensor> c;
  Format output;
  Execution execution;
};

void run_matmul(const Invocation& invocation, Report& report) {
  const SimOptions& sim = invocation.options.sim;
  const Profile profile = chosen_profile(invocation);
  const Matrices in(invocation.options);
  const Mode& mode = profile.mode(in.a.format, in.output, sim.instruction);
  const Tensor d = matmul(mode.model, in.a, in.b, in.c, in.execution);
  write_npy(sim.out, d);
  report.json = {
      {"path", sim.out}, {"shape", d.shape}, {"gpu", profile.name}, {"mode", mode_json(mode)}};
  report.text = sim.out + ": " + shape_text(d.shape) + " on " + profile.name + ", " +
                mode_text(mode) + " (evidence: " + mode.evidence + ")";
}

// Formats the value with the fewest digits that identify it as a float.
std::string value_text(Format format, std::uint32_t word) {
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

void run_compare(const Invocation& invocation, Report& report) {
  const SimOptions& sim = invocation.options.sim;
  const Matrices in(invocation.options);
  CompareOptions options{.output = in.output, .execution = in.execution};
  for (const auto& list : sim.gpus) {
    for (const auto& name : split(list, ",")) options.gpus.push_back(find_profile(trim(name)));
  }
  if (!sim.result.empty()) options.result = read_npy(sim.result, {});
  const Comparison found = compare(in.a, in.b, in.c, options);
  report.json = comparison_json(found);
  report.text = comparison_text(found, options.result ? sim.result : found.matches.at(0));
  if (!options.result) return;
  if (found.matches.empty()) {
    report.error = Error(ErrorKind::check, "none of these GPUs gives " + quote(sim.result) +
                                               " by walking K in order; a library may split K");
  } else {
    report.text += "\n" + sim.result + " could come from " + join(found.matches, ", ");
  }
}

void run_dot(const Invocation& invocation, Report& report) {
  const SimOptions& sim = invocation.options.sim;
  const Model model = chosen_profile(invocation)
                          .mode(parse_format(sim.inputs.back()),
                                given_format(sim.outputs).value_or(Format::fp32), sim.instruction)
                          .model;
  report.json["d"] = Json::array();
  answer_lines(model, STDIN_FILENO, [&](const Strings& words) {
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
