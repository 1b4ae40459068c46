#include "plugins/common/paths.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>
#include <utility>

#include "plugins/common/flags.hpp"
#include "util/files.hpp"
#include "util/limits.hpp"

namespace hawk::plugin {
namespace {

// These flags take a path, as the next word or after '='. The joined flags also take it with no
// separator, as in -Idir.
constexpr auto joined_flags = std::to_array<std::string_view>(
    {"-I", "-L", "-B", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"});
constexpr auto other_flags = std::to_array<std::string_view>(
    {"--include-path", "--system-include", "--pre-include", "--library-path", "--options-file",
     "-optf", "--sysroot", "-specs", "-fplugin", "-fprofile-use", "-fprofile-generate",
     "--rocm-path", "--hip-device-lib-path", "--version-script", "--dynamic-list", "--script",
     "-T"});

std::string_view path_flag_of(std::string_view word) {
  // These linker flags start with -B, but name no folder.
  if (word.starts_with("-Bsymbolic") ||
      contains({"-Bstatic", "-Bdynamic", "-Bgroup", "-Bno-symbolic", "-Bshareable"}, word))
    return {};
  for (const auto name : joined_flags) {
    if (word.starts_with(name) && !word.starts_with("-include-")) return name;
  }
  for (const auto name : other_flags) {
    if (is_flag(word, name) && word != "-fprofile-use" && word != "-fprofile-generate") return name;
  }
  return {};
}

// Where the comma-separated flags for another tool start in this word, or 0.
std::size_t start_of_list(std::string_view word) {
  for (const std::string_view start :
       {"-Wl,", "-Wp,", "-Xcompiler=", "-Xlinker=", "--compiler-options="}) {
    if (word.starts_with(start)) return start.size();
  }
  return 0;
}

class Anchor {
 public:
  Anchor(const Host& host, const std::string& project_dir) : host_(host), project_(project_dir) {}

  // Call this for each word in order, because a flag can make the next word a path.
  std::string next(std::string word) {
    if (const auto start = start_of_list(word)) {
      auto items = split(word.substr(start), ",");
      for (auto& item : items) item = next(item);
      return word.substr(0, start) + join(items, ",");
    }
    if (word == "-Xlinker" || word == "-Xcompiler") return word;
    const auto before = std::exchange(previous_, word);
    if (!before.empty() && path_flag_of(before) == before) return path(before, word);
    if (const auto name = path_flag_of(word); !name.empty() && name != word) {
      const auto start = name.size() + (word[name.size()] == '=' ? 1 : 0);
      return word.substr(0, start) + path(name, word.substr(start));
    }
    const bool is_input = !word.starts_with('-') && before != "-soname" && before != "--soname" &&
                          before != "-h" &&
                          (word.ends_with(".a") || word.ends_with(".o") || is_shared_library(word));
    return is_input ? path("", word) : word;
  }

 private:
  std::string path(std::string_view flag, const std::string& given) const {
    if (given.starts_with('/')) return given;
    if (const auto link = link_of(host_, given); !link.empty()) {
      // With debug information, the project has its real path, and so must this folder.
      if (!project_.starts_with('/')) return given;
      return through_link(host_, link) + given.substr(link.size());
    }
    auto in_project = project_ + "/" + given;
    // A forced include that is not in the project is looked for on the include path.
    if (flag.empty() || flag == "-include" || flag == "-imacros" || flag == "--pre-include") {
      host_.depend(in_project);
      if (!status_of(host_.work_file(in_project))) return given;
    }
    // These paths are written into the binary, so they must still be valid when it runs.
    const bool is_kept = flag == "-fprofile-generate" || (flag.empty() && is_shared_library(given));
    return is_kept ? through_link(host_, project_) + "/" + given : in_project;
  }

  const Host& host_;
  const std::string& project_;
  std::string previous_;
};

Strings expand(const Host& host, const Strings& flags, const char* project_dir, int& files_left) {
  Strings words;
  for (const auto& flag : flags) {
    if (!flag.starts_with('@') || !project_dir) {
      words.push_back(flag);
      continue;
    }
    const auto file = absolute_path(flag.substr(1), host.work_file(project_dir));
    host.depend(file);
    const auto inner = split_words(read_file(file, limits::setting_bytes, "the file of flags"));
    if (!inner || --files_left < 0) {
      throw Error(ErrorKind::input, quote(flag) + " has an unclosed quote, or includes itself");
    }
    words += expand(host, *inner, project_dir, files_left);
  }
  return words;
}

}  // namespace

// Only hawk's own link is resolved, so links among the user's folders stay as the user wrote them.
// NVIDIA's compilers do not escape the paths that they write into PTX, so a path that would need
// escaping keeps the link's name.
std::string through_link(const Host& host, const std::string& dir) {
  std::array<char, PATH_MAX> target{};
  const bool is_link =
      ::readlink(host.work_file(dir).c_str(), target.data(), target.size() - 1) > 0;
  return is_link && !std::strpbrk(target.data(), "\"\\\n") ? target.data() : dir;
}

std::string link_of(const Host& host, const std::string& path) {
  auto start = path.substr(0, path.find('/', path.find('/') + 1));
  const bool may_be_one = holds(start, "/") && !start.starts_with('/') && !holds(start, ".");
  return may_be_one && !link_text(host.work_file(start)).empty() ? start : "";
}

Strings expand_response_files(const Host& host, const Strings& flags, const char* project_dir) {
  int files_left = 100;
  return expand(host, flags, project_dir, files_left);
}

Strings anchor_paths(const Host& host, Strings flags, const std::string& project_dir) {
  Anchor anchor(host, project_dir);
  for (auto& flag : flags) flag = anchor.next(flag);
  return flags;
}

Strings flags_for_link(const Host& host, const Strings& flags, const hawk_join& join) {
  return anchor_paths(host, without_language(expand_response_files(host, flags, join.project_dir)),
                      join.project_dir ? join.project_dir : ".");
}

}  // namespace hawk::plugin
