#include "plugins/common/flag_reader.hpp"

#include <algorithm>

#include "plugins/launch/gcc_command.hpp"

namespace hawk::plugin {
namespace {

// Each compiler has several spellings, as in --std c++20 and -std=c++20.
std::string as_one_word(const Option& option) {
  if (option.name == "-std") return "-std=" + option.value;
  return option.name.starts_with("--std=") ? option.name.substr(1) : option.name + option.value;
}

}  // namespace

Strings FlagReader::argv() {
  Strings words = {""};
  return words += expand(to_strings(flags_->words));
}

Strings FlagReader::expand(const Strings& words) {
  Strings expanded;
  for (const auto& word : words) {
    expanded += word.starts_with('@') ? expand(word_reader()(word.substr(1))) : Strings{word};
  }
  return expanded;
}

WordReader FlagReader::word_reader() {
  return [this](const std::string& path) {
    const char* text = flags_->read_file(flags_, path.c_str());
    const auto words = text ? split_words(text) : std::nullopt;
    if (!words || --files_left_ <= 0) {
      throw Error(ErrorKind::input, quote(path) + " has an unclosed quote, or includes itself");
    }
    return *words;
  };
}

bool FlagReader::imply(const char* setting, const std::string& value) const {
  return flags_->imply(flags_, setting, value.c_str()) != 0;
}

void FlagReader::keep(const Option& option) const {
  for (const auto& word : option.words) flags_->keep(flags_, word.c_str());
}

void FlagReader::read_shared(Option option) {
  const auto& [name, value, words] = option;
  if (name == "-I" && !value.empty() && value != "-" && !starts_as_listed(value, "= $SYSROOT")) {
    if (imply("include_dirs", value)) return;
  } else if (name == "-D" || name == "-U") {
    const auto macro = value.substr(0, value.find_first_of("=("));
    if (name == "-D" && !flag_macros_.contains(macro) && imply("defines", value)) return;
    flag_macros_.insert(macro);
  } else if (value.starts_with('/') && is_listed(name, "-isystem -iquote -idirafter")) {
    option.words = {name, flags_->movable_path(flags_, value.c_str())};
  } else if (value.starts_with('/') && is_listed(name, "-include -imacros")) {
    const std::string folder = flags_->movable_path(flags_, parent_of(value).c_str());
    option.words = {name, folder + "/" + name_of(value)};
  }
  keep(option);
}

void FlagReader::read_last(CommandLine& command, const char* setting, std::string_view start,
                           const std::function<bool(const std::string&)>& matches) const {
  auto& options = command.options;
  const auto is_one = [&](const Option& each) {
    return !each.name.empty() && matches(as_one_word(each));
  };
  const auto last = std::ranges::find_if(options.rbegin(), options.rend(), is_one);
  if (last == options.rend()) return;
  const auto flag = as_one_word(*last);
  std::erase_if(options, is_one);
  if (!imply(setting, flag.substr(start.size()))) options.push_back({flag, "", {flag}});
}

void FlagReader::read_level(CommandLine& command) const {
  read_last(command, "opt_level", "-", [](const std::string& flag) {
    return flag.starts_with("-O") && !flag.starts_with("-Ofc");
  });
}

void FlagReader::read_standard(CommandLine& command) const {
  read_last(command, "std", "-std=", [](const std::string& flag) {
    return flag.starts_with("-std=") && holds(flag, "++");
  });
}

void read_gcc_flags(hawk_flags* flags, std::string_view arch_flags, const char* arch_setting) {
  FlagReader reader(flags);
  auto command = parse_gcc_command(reader.argv(), reader.word_reader());
  reader.read_level(command);
  reader.read_standard(command);
  Strings archs;
  for (const Option& option : command.options) {
    if (!starts_as_listed(option.name, arch_flags)) {
      reader.read_shared(option);
      continue;
    }
    // A CPU is one of a kind, and the last that is named counts.
    if (option.name.starts_with("-march=")) archs.clear();
    archs.push_back(option.name.substr(option.name.find('=') + 1));
  }
  if (!archs.empty()) reader.imply(arch_setting, join(archs, ","));
}

}  // namespace hawk::plugin
