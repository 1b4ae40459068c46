// A profile as TOML:
//
//   file  = ["name" = text] ["instructions" = list] [constants] mode...
//   mode  = "[" INPUT "." OUTPUT ["." INSTRUCTION] "]" (parameter | constant)...
//
// The constants are the three that Hawkeye defines. Outside a table they apply to bf16 and fp16
// inputs with fp32 output.
#include "modules/tensorcore/profile_file.hpp"

#include <algorithm>
#include <charconv>

#include "config/internal.hpp"
#include "modules/tensorcore/formats.hpp"
#include "modules/tensorcore/schemes.hpp"
#include "util/text.hpp"

namespace hawk::tensorcore {
namespace {

constexpr std::array scheme_names = {
    "chain",   "split",      "exact",   "pairwise",        "staged",   "staged_split", "scaled",
    "bundled", "complement", "floored", "floored_swapped", "wrapping", "saturating",   "fused"};
constexpr std::array rounding_names = {"rz", "rne"};
constexpr std::array evidence_names = {"hardware", "paper", "probes", "none", "model"};

struct Constant {
  const char *name, *parameter;
  int excess;  // Hawkeye counts the accumulator in a group, and the leading bit in a width.
};

constexpr auto constants = std::to_array<Constant>({
    {"CUSTOM_ACCUMULATOR_GROUP_SIZE", "group", 1},
    {"CUSTOM_SIGNIFICAND_WIDTH", "fraction_bits", 1},
    {"CUSTOM_ZERO_EXPONENT", "min_exponent", 0},
});

[[noreturn]] void refuse_at(const std::string& where, const std::string& why) {
  throw Error(ErrorKind::input, where + ": " + why);
}

std::string key_of(const ProjectSetting& line) {
  return line.name.substr(line.name.rfind('.') + 1);
}

// The lines of one mode.
class Table {
 public:
  explicit Table(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }

  void add(const ProjectSetting& line) {
    Strings known = {"scheme",   "group",        "fraction_bits", "result_bits",
                     "rounding", "min_exponent", "evidence"};
    Entry entry{key_of(line), &line, 0};
    for (const auto& [constant, parameter, excess] : constants) {
      known.emplace_back(constant);
      if (lower(entry.parameter) == lower(constant)) entry = {parameter, &line, excess};
    }
    if (!contains(known, entry.parameter)) {
      refuse_at(line.where, "unknown key " + quote(entry.parameter) + "; did you mean " +
                                quote(nearest(entry.parameter, known)) + "?");
    }
    if (const Entry* other = find(entry.parameter))
      refuse_at(line.where, quote(key_of(line)) + " sets what " + other->line->where + " has set");
    if (line.value.is_list()) refuse_at(line.where, quote(key_of(line)) + " takes no list");
    entries_.push_back(entry);
  }

  Mode read() const {
    const auto parts = split(name_, ".");
    const auto& where = entries_.front().line->where;
    if (parts.size() != 2 && parts.size() != 3) {
      refuse_at(where, "[" + name_ +
                           "] is no mode; name one [INPUT.OUTPUT] or "
                           "[INPUT.OUTPUT.INSTRUCTION], as in [bf16.fp32]");
    }
    try {
      Mode mode{read_model(parse_format(parts[0]), parse_format(parts[1])),
                parts.size() == 3 ? instruction_name(parts[2]) : ""};
      mode.evidence = evidence_names.at(choice("evidence", evidence_names, 3));
      check_model(mode.model);
      return mode;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::input) throw;
      refuse_at(where, "in [" + name_ + "], " + error.what());
    }
  }

 private:
  struct Entry {
    std::string parameter;
    const ProjectSetting* line;
    int excess;
  };

  const Entry* find(std::string_view parameter) const {
    const auto found = std::ranges::find(entries_, parameter, &Entry::parameter);
    return found == entries_.end() ? nullptr : &*found;
  }

  int number(std::string_view parameter, std::optional<int> otherwise = {}) const {
    const Entry* entry = find(parameter);
    if (!entry && otherwise) return *otherwise;
    if (!entry) {
      const auto* constant = std::ranges::find(constants, parameter, &Constant::parameter);
      throw Error(ErrorKind::usage, quote(parameter) + " (or " + constant->name + ") is missing");
    }
    const auto text = entry->line->value.text();
    short value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) {
      refuse_at(entry->line->where,
                quote(key_of(*entry->line)) + " takes a small whole number, not " + quote(text));
    }
    return value - entry->excess;
  }

  std::size_t choice(std::string_view parameter, std::span<const char* const> names,
                     std::size_t otherwise) const {
    const Entry* entry = find(parameter);
    if (!entry) return otherwise;
    const auto text = entry->line->value.text();
    const auto found = std::ranges::find(names, lower(text));
    if (found != names.end()) return found - names.begin();
    refuse_at(entry->line->where, quote(parameter) + " is " + quote(text) +
                                      ", and must be one of " +
                                      join({names.begin(), names.end()}, ", "));
  }

  Model read_model(Format input, Format output) const {
    const auto scheme = static_cast<Scheme>(choice("scheme", scheme_names, 0));
    for (const Entry& entry : entries_) {
      const bool is_read =
          entry.parameter == "fraction_bits" ? aligns(scheme) : has_own_rounding(scheme);
      if (is_read || contains({"scheme", "group", "evidence"}, entry.parameter)) continue;
      refuse_at(entry.line->where, "the scheme " + std::string(to_string(scheme)) + " has no " +
                                       quote(key_of(*entry.line)));
    }
    const int group = number("group");
    Model model = usual_model(input, output, group, aligns(scheme) ? number("fraction_bits") : 24);
    model.scheme = scheme;
    model.result_bits = number("result_bits", model.result_bits);
    model.rounding = static_cast<Rounding>(
        choice("rounding", rounding_names, static_cast<std::size_t>(model.rounding)));
    model.min_exponent = number("min_exponent", model.min_exponent);
    return model;
  }

  std::string name_;
  std::vector<Entry> entries_;
};

std::vector<ProjectSetting> lines_in_order(const std::string& path) {
  try {
    auto lines = config::read_values(path, "the profile");
    std::ranges::stable_sort(lines, {}, [](const ProjectSetting& line) {
      return std::stoul(line.where.substr(line.where.rfind(':') + 1));
    });
    return lines;
  } catch (const Error& error) {
    throw Error(ErrorKind::input, error.what());
  }
}

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    const bool is_plain = c >= ' ' && c != '"' && c != '\\' && c != 0x7f;
    quoted += is_plain ? std::string(1, static_cast<char>(c)) : "\\u" + to_hex(Format::fp16, c);
  }
  return quoted + "\"";
}

}  // namespace

std::string_view to_string(Scheme scheme) {
  return scheme_names.at(static_cast<std::size_t>(scheme));
}

std::string_view to_string(Rounding rounding) {
  return rounding_names.at(static_cast<std::size_t>(rounding));
}

std::string instruction_name(std::string_view text) {
  return replace_all(replace_all(lower(trim(text)), "mma_sync", "mmasync"), ".", "");
}

Model usual_model(Format input, Format output, int group, int fraction_bits) {
  return {.input = input,
          .output = output,
          .group = group,
          .fraction_bits = fraction_bits,
          .result_bits = std::min(fraction_bits, layout_of(output).fraction_bits),
          .rounding = output == Format::fp16 ? Rounding::rne : Rounding::rz};
}

Profile read_profile(const std::string& path) {
  const auto lines = lines_in_order(path);
  Profile profile{std::filesystem::path(path).stem()};
  std::vector<Table> tables;
  const auto add = [&](const std::string& name, const ProjectSetting& line) {
    const auto found = std::ranges::find(tables, name, &Table::name);
    (found == tables.end() ? tables.emplace_back(name) : *found).add(line);
  };
  for (const auto& line : lines) {
    if (line.name == "name") {
      profile.name = line.value.text();
    } else if (line.name == "instructions") {
      for (const auto& item : line.value.items())
        profile.instructions.push_back(instruction_name(item));
    } else if (const auto dot = line.name.rfind('.'); dot != std::string::npos) {
      add(line.name.substr(0, dot), line);
    } else if (lower(line.name).starts_with("custom_")) {
      for (const char* name : {"bf16.fp32", "fp16.fp32"}) add(name, line);
    } else {
      refuse_at(line.where, "unknown key " + quote(line.name) +
                                " outside a table; parameters go under one such as [bf16.fp32]");
    }
  }
  if (tables.empty())
    refuse_at(path, "the profile has no mode; 'hawk sim profiles hopper' prints one");
  for (const Table& table : tables) {
    const Mode mode = table.read();
    for (const Mode& other : profile.modes) {
      if (other.model.input == mode.model.input && other.model.output == mode.model.output &&
          other.instruction == mode.instruction)
        refuse_at(path, "[" + table.name() + "] repeats an earlier mode");
    }
    if (!profile.instructions.empty() && !mode.instruction.empty())
      add_unique(profile.instructions, mode.instruction);
    profile.modes.push_back(mode);
  }
  return profile;
}

std::string to_toml(const Profile& profile) {
  std::string text = "name = " + toml_string(profile.name) + "\n";
  const auto put = [&](const char* key, const std::string& value) {
    text += std::string(key) + " = " + value + "\n";
  };
  Strings instructions;
  for (const auto& each : profile.instructions) instructions.push_back(toml_string(each));
  if (!instructions.empty()) put("instructions", "[" + join(instructions, ", ") + "]");
  for (const auto& [model, instruction, evidence] : profile.modes) {
    const bool is_bare =
        instruction.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    text +=
        "\n[" + std::string(to_string(model.input)) + "." + std::string(to_string(model.output));
    if (!instruction.empty()) text += "." + (is_bare ? instruction : toml_string(instruction));
    text += "]\n";
    put("scheme", toml_string(to_string(model.scheme)));
    put("group", std::to_string(model.group));
    if (aligns(model.scheme)) put("fraction_bits", std::to_string(model.fraction_bits));
    if (has_own_rounding(model.scheme)) {
      put("result_bits", std::to_string(model.result_bits));
      put("rounding", toml_string(to_string(model.rounding)));
      put("min_exponent", std::to_string(model.min_exponent));
    }
    put("evidence", toml_string(evidence));
  }
  return text;
}

Profile configured_profile(const Context& context) {
  const auto settings = context.settings().settings;
  const Setting& setting = settings.at("tensorcore.profile");
  std::filesystem::path name = setting.value.text();
  if (name.empty()) {
    throw Error(ErrorKind::usage,
                "no GPU was chosen; name one, or set tensorcore.profile (HAWK_TENSORCORE_PROFILE) "
                "to a GPU or a .toml file");
  }
  if (setting.from == Origin::project && lower(name.native()).ends_with(".toml")) {
    const std::filesystem::path project = setting.where.substr(0, setting.where.rfind(':'));
    name = project.parent_path() / name;
  }
  try {
    return find_profile(name.native());
  } catch (const Error& error) {
    const auto where = setting.where.empty() ? "" : " (" + setting.where + ")";
    throw Error(ErrorKind::setting, "tensorcore.profile" + where + ": " + error.what());
  }
}

}  // namespace hawk::tensorcore
