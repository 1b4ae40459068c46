#include "plugins/nvcc/command.hpp"

#include <unistd.h>

#include <algorithm>

#include "gpu/cuda_arch.hpp"
#include "plugins/common/cuda_compression.hpp"
#include "plugins/common/flags.hpp"
#include "plugins/nvcc/toolchain.hpp"

namespace hawk::plugin::nvcc {
namespace {

constexpr const char* prepend = "NVCC_PREPEND_FLAGS";
constexpr const char* append = "NVCC_APPEND_FLAGS";

// Returns the variable's words without -ccbin, whose value goes into `host_compiler`.
Strings words_of(const Host& host, const char* variable, std::string& host_compiler) {
  const auto words = split_words(host.variable(variable));
  if (!words) throw Error(ErrorKind::setting, std::string(variable) + " has an unclosed quote");
  Strings kept;
  for (std::size_t i = 0; i < words->size(); ++i) {
    const auto& word = (*words)[i];
    const auto equals = word.find('=');
    if (!contains({"-ccbin", "--compiler-bindir"}, word.substr(0, equals))) {
      kept.push_back(word);
    } else if (equals != std::string::npos || i + 1 < words->size()) {
      host_compiler = equals == std::string::npos ? (*words)[++i] : word.substr(equals + 1);
    }
  }
  return kept;
}

// Commas and spaces are allowed because they separate a list's items, and the shell only splits at
// them.
bool is_plain_list(const std::string& text) {
  return std::ranges::all_of(split(text, ", "), is_shell_safe);
}

// Returns the host compiler's spelling of an nvcc flag that takes text, or "" if it has none.
std::string host_form(const std::string& name) {
  constexpr std::pair<std::string_view, const char*> forms[] = {{"-D", "-D"},
                                                                {"--define-macro", "-D"},
                                                                {"-U", "-U"},
                                                                {"-I", "-I"},
                                                                {"--include-path", "-I"},
                                                                {"-isystem", "-isystem"},
                                                                {"--system-include", "-isystem"},
                                                                {"-include", "-include"},
                                                                {"--pre-include", "-include"},
                                                                {"-L", "-L"},
                                                                {"--library-path", "-L"}};
  const auto* found = std::ranges::find(forms, name, [](const auto& form) { return form.first; });
  return found == std::end(forms) ? "" : found->second;
}

}  // namespace

Strings user_flags(const Host& host) {
  std::string ignored;
  Strings flags = words_of(host, prepend, ignored);
  flags += host.list("nvcc.flags");
  return flags += words_of(host, append, ignored);
}

Strings no_hidden_flags() {
  return {std::string(prepend) + "=", std::string(append) + "="};
}

std::string host_compiler_from_environment(const Host& host) {
  auto name = host.variable("NVCC_CCBIN");
  words_of(host, prepend, name);
  words_of(host, append, name);
  return name;
}

Command::Command(const Host& host) : host_(host) {
  auto compiler = host_compiler_path(host);
  if (!is_shell_safe(compiler)) {
    const auto link = host.work_file(holds(host.version(), "clang") ? "clang++" : "g++");
    if (::symlink(compiler.c_str(), link.c_str()) != 0) {
      throw Error(ErrorKind::input, "cannot write " + quote(link));
    }
    compiler = link;
  }
  const auto level = "-" + host.text("opt_level");
  argv_ = {nvcc_path(host), "-ccbin", compiler, level};
  // ptxas warns if it gets two levels.
  const auto flags = user_flags(host);
  const auto names_level = [](const Strings& words) {
    return std::ranges::any_of(words, [](const std::string& word) {
      return (word.size() == 3 && word.starts_with("-O")) || word.starts_with("--opt-level");
    });
  };
  const auto for_ptxas =
      join(values_of(flags, "Xptxas"), ",") + "," + join(values_of(flags, "ptxas-options"), ",");
  // -G turns the optimiser off, and ptxas then refuses any level.
  const bool is_debug = contains(flags, "-G") || contains(flags, "--device-debug");
  if (!is_debug && !names_level(split(for_ptxas, ", "))) add({"-Xptxas", level});
  add(cuda::compression_flags(host, flags));
}

void Command::add_user_flags(const Strings& flags, const std::string& setting) {
  const Strings for_compiler = {"-Xcompiler", "--compiler-options"};
  const Strings for_linker = {"-Xlinker", "--linker-options"};
  for (std::size_t i = 0; i < flags.size(); ++i) {
    Strings given = {flags[i]};
    const auto is_short = contains({"-D", "-U", "-I", "-L"}, flags[i].substr(0, 2));
    const auto name = flags[i].substr(0, is_short ? 2 : flags[i].find('='));
    auto value = flags[i].substr(std::min(name.size() + (is_short ? 0 : 1), flags[i].size()));
    const auto form = host_form(name);
    const bool passes_on = contains(for_compiler, name) || contains(for_linker, name);
    if (value.empty() && (passes_on || !form.empty()) && i + 1 < flags.size()) {
      given.push_back(value = flags[++i]);
    }

    if (!form.empty() && !is_shell_safe(value)) {
      for_host_ += {form, value};
    } else if (std::ranges::all_of(given, is_plain_list)) {
      argv_ += given;
    } else if (contains(for_compiler, name)) {
      for (const auto& word : split_words(value).value_or(Strings{value}))
        for_host_ += split(word, ", ");
    } else if (passes_on || !name.starts_with('-')) {
      for (const auto& word : passes_on ? split(value, ",") : given) add_for_linker(word);
    } else {
      throw SettingError(setting,
                         quote(flags[i]) + " holds characters that nvcc would give to a shell");
    }
  }
}

void Command::add_for_linker(const std::string& word) {
  for_linker_ += for_linker_.empty() ? Strings{word} : Strings{"-Xlinker", word};
}

void Command::add_archs(const Strings& archs) {
  for (const auto& name : archs) {
    const auto [image, source] = gpu::CudaCode::from_name(name);
    add({"-gencode", "arch=" + source.name() + ",code=" + image.name()});
  }
}

Reply Command::run(const Strings& environment, std::uint32_t flags) {
  if (!for_host_.empty()) {
    write_response_file(host_, "host.rsp", for_host_);
    add({"-Xcompiler", "@host.rsp"});
  }
  // This file comes after the objects. nvcc puts one -Xlinker before it, so its first word needs
  // none.
  if (!for_linker_.empty()) {
    write_response_file(host_, "link.rsp", for_linker_);
    add({"-Xlinker", "@link.rsp"});
  }
  auto variables = no_hidden_flags();
  return host_.run(argv_, variables += environment, flags);
}

}  // namespace hawk::plugin::nvcc
