// hawk sim characterize and verify.
#include <algorithm>

#include "cli/sim.hpp"
#include "modules/tensorcore/lines.hpp"
#include "modules/tensorcore/profile_file.hpp"
#include "modules/tensorcore/verify.hpp"
#include "util/files.hpp"

namespace hawk::cli {
namespace {

using namespace tensorcore;

std::vector<Format> parse_formats(const Strings& lists) {
  std::vector<Format> formats;
  for (const auto& list : lists) {
    for (const auto& name : split(list, ", ")) formats.push_back(parse_format(name));
  }
  return formats;
}

// Returns the unit to test, which is the command after "--" or else a GPU. --input and --output
// select its formats.
Unit subject_of(const Invocation& invocation) {
  const SimOptions& sim = invocation.options.sim;
  const Strings& command = invocation.options.inputs;
  const auto inputs = parse_formats(sim.inputs);
  auto outputs = parse_formats(sim.outputs);
  Unit unit;
  if (command.empty()) {
    unit = gpu_unit(invocation.context, sim.device, sim.instruction);
  } else {
    if (inputs.empty())
      throw Error(ErrorKind::usage, "say with --input which formats the command takes");
    const auto all = join(command, " ");
    if ((inputs.size() > 1 && !holds(all, "{input}")) ||
        (outputs.size() > 1 && !holds(all, "{output}"))) {
      throw Error(ErrorKind::usage,
                  "for several formats, the command must learn them from {input} and {output}");
    }
    unit = {.instruction = instruction_name(sim.instruction),
            .box = command_box(command, invocation.context)};
  }
  if (inputs.empty()) {
    std::erase_if(unit.formats, [&](const auto& pair) {
      return !outputs.empty() && std::ranges::count(outputs, pair.second) == 0;
    });
    if (!unit.formats.empty()) return unit;
    throw Error(ErrorKind::usage, unit.arch + " has no such output format");
  }
  if (outputs.empty()) outputs = {Format::fp32};
  unit.formats.clear();
  for (const Format input : inputs) {
    for (const Format output : outputs) {
      if (std::ranges::count(unit.formats, std::pair(input, output)) == 0)
        unit.formats.emplace_back(input, output);
    }
  }
  return unit;
}

Profile profile_to_verify(const Invocation& invocation, const Unit& unit) {
  const bool is_named =
      !invocation.options.sim.gpus.empty() ||
      !invocation.context.settings().settings.at("tensorcore.profile").value.text().empty();
  return is_named || unit.arch.empty() ? chosen_profile(invocation) : find_profile(unit.arch);
}

Json verification_json(const Mode& mode, const Verification& found) {
  Json first;
  if (const auto& each = found.first) {
    first = {{"a", each->a},
             {"b", each->b},
             {"c", each->c},
             {"expected", each->expected},
             {"got", each->got}};
  }
  return {{"mode", mode_json(mode)},
          {"tiles", found.tiles},
          {"elements", found.elements},
          {"different", found.different},
          {"first", first}};
}

}  // namespace

void run_sim_characterize(const Invocation& invocation, Report& report) {
  const SimOptions& sim = invocation.options.sim;
  if (!sim.out.empty() && !lower(sim.out).ends_with(".toml"))
    throw Error(ErrorKind::usage,
                "a profile's name must end in .toml, and " + quote(sim.out) + " does not");
  const Unit unit = subject_of(invocation);
  Profile profile{sim.out.empty() ? "custom" : std::filesystem::path(sim.out).stem()};
  Strings misfits;
  for (const auto& [input, output] : unit.formats) {
    try {
      profile.modes.push_back({characterize(unit.box, input, output), unit.instruction, "probes"});
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::check) throw;
      misfits.emplace_back(error.what());
    }
  }
  // The modes that were characterised are still reported, even if others failed.
  if (!misfits.empty()) report.error = Error(ErrorKind::check, join(misfits, "\n"));
  if (profile.modes.empty()) return;
  report.json["profile"] = profile_json(profile);
  report.text = to_toml(profile);
  if (sim.out.empty()) return;
  replace_file(sim.out, {report.text});
  report.json["path"] = sim.out;
}

void run_sim_verify(const Invocation& invocation, Report& report) {
  const SimOptions& sim = invocation.options.sim;
  const Unit unit = subject_of(invocation);
  const Profile profile = profile_to_verify(invocation, unit);
  std::vector<Mode> modes;
  for (const auto& [input, output] : unit.formats) {
    const auto is_for_pair = [&, pair = std::pair(input, output)](const Mode& mode) {
      return std::pair(mode.model.input, mode.model.output) == pair;
    };
    // A profile need not cover all that a GPU can do, unless that was asked for.
    if (!sim.inputs.empty() || std::ranges::any_of(profile.modes, is_for_pair))
      modes.push_back(profile.mode(input, output, unit.instruction));
  }
  if (modes.empty())
    throw Error(ErrorKind::usage, profile.name + " has no formats that " + unit.arch + " has");
  report.json["gpu"] = profile.name;
  std::vector<Strings> rows;
  for (const Mode& mode : modes) {
    const Verification found = verify(mode.model, unit.box, sim.tiles, sim.seed);
    report.json["checks"].push_back(verification_json(mode, found));
    rows.push_back({profile.name, mode_text(mode), std::to_string(found.tiles) + " tiles",
                    std::to_string(found.different) + " of " + std::to_string(found.elements) +
                        " results differ"});
    report.text = table(rows);
    if (!found.first || report.error) continue;
    report.error = Error(ErrorKind::check, profile.name + " differs from the black box for " +
                                               mode_text(mode) + ", first at\n" +
                                               mismatch_text(mode.model, *found.first));
  }
  if (sim.inputs.empty() && profile.modes.size() > modes.size()) {
    report.text += "That is " + std::to_string(modes.size()) + " of the profile's " +
                   std::to_string(profile.modes.size()) + " modes. The others were not checked.\n";
  }
}

}  // namespace hawk::cli
