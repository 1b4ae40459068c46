#include "plugins/common/host_compiler.hpp"

#include "plugins/common/flags.hpp"
#include "util/files.hpp"

namespace hawk::plugin {
namespace {

// The words of the line on which the driver shows how it runs the compiler proper.
Strings front_end_command(const std::string& output) {
  for (const auto& line : split(output, "\n")) {
    if (!line.starts_with(' ') || !holds(line, "cc1")) continue;
    return split_words(line).value_or(Strings{});
  }
  return {};
}

// gcc keeps its front end in <prefix>/lib/gcc or <prefix>/libexec/gcc, and clang in <prefix>/bin.
std::string prefix_of(const std::string& front_end) {
  const auto path = real_path(front_end);
  for (const auto* marker : {"/libexec/gcc", "/lib/gcc", "/lib64/gcc"}) {
    if (holds(path, marker) && !path.starts_with(marker)) return path.substr(0, path.rfind(marker));
  }
  return parent_of(parent_of(path));
}

}  // namespace

HostCompiler identify_host_compiler(const Host& host, const std::string& path) {
  const auto about = host.ask({path, "-v", "-E", "-x", "c++", "/dev/null"});
  const auto gcc = word_after(about, "\ngcc version "), clang = word_after(about, "clang version ");
  const auto front_end = front_end_command(about);
  HostCompiler compiler{gcc.empty() ? "clang++ " + clang : "g++ " + gcc,
                        prefix_of(front_end.empty() ? path : front_end.front()),
                        {path}};
  if (gcc.empty() && clang.empty()) compiler.version = name_of(path);
  if (!compiler.root.starts_with('/')) compiler.root = parent_of(parent_of(path));
  for (const std::string tool : {"as", "ld"}) {
    const auto name = host.ask({path, "-print-prog-name=" + tool});
    const auto file = host.find_program(std::string(trim(name)));
    if (!file.empty()) compiler.files.push_back(file);
  }
  return compiler;
}

std::string expand_native(const Host& host, const std::string& compiler, const Strings& flags) {
  Strings argv = {compiler, "-###", "-E", "-x", "c++", "/dev/null"};
  const auto output = host.ask(argv += flags, {}, HAWK_RUN_ABOUT_MACHINE);
  const auto words = front_end_command(output);
  Strings kept;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const auto& before = words[i - 1];
    if (before == "--param" || before.starts_with("-target-") || before == "-tune-cpu") {
      kept += {before, words[i]};
    } else if (words[i].starts_with("-m") || words[i].starts_with("--param=")) {
      kept.push_back(words[i]);
    }
  }
  return kept.empty() ? output : join(kept, " ");
}

void key_native_flags(const Host& host, const std::string& compiler, const Strings& user_flags) {
  const auto native = native_flags(user_flags);
  if (!native.empty()) host.add_detail("native", expand_native(host, compiler, native));
}

std::string word_after(std::string_view text, std::string_view marker) {
  const auto at = text.find(marker);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + marker.size());
  return std::string(text.substr(0, text.find_first_of(" ,\n")));
}

void refuse_missing_program(const std::string& setting, const std::string& name) {
  throw SettingError(setting,
                     quote(name) + " is not a program that can be run; correct or unset it",
                     ErrorKind::toolchain);
}

}  // namespace hawk::plugin
