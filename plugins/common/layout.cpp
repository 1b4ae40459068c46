#include "plugins/common/layout.hpp"

#include <algorithm>

#include "plugins/common/flags.hpp"
#include "plugins/common/paths.hpp"
#include "util/files.hpp"
#include "util/limits.hpp"
#include "util/sha256.hpp"

namespace hawk::plugin {
namespace {

constexpr const char* wrapper_stem = "hawk_unit";

std::string name_pointer(std::size_t index) {
  return "hawk_name_" + std::to_string(index);
}

std::string include_line(const std::string& path) {
  if (!holds(path, "\"") && !path.ends_with('\\') && !holds(path, "\n")) {
    return "#include \"" + path + "\"\n";
  }
  if (!holds(path, ">") && !holds(path, "\n")) return "#include <" + path + ">\n";
  throw Error(ErrorKind::input, "no #include can name " + quote(path) + "; rename it");
}

}  // namespace

Strings define_flags(const Strings& defines) {
  Strings flags;
  for (const auto& define : defines) flags.push_back("-D" + define);
  return flags;
}

Layout::Layout(const Host& host, const hawk_unit& unit, const Strings& user_flags)
    : work_dir(host.work_file("")),
      source(unit.source),
      include_dirs(to_strings(unit.include_dirs)),
      defines(host.list("defines")),
      name_expressions(host.list("name_expressions")) {
  std::string project = unit.project_dir ? unit.project_dir : ".";
  flags = expand_response_files(host, user_flags, unit.project_dir);
  if (wants_debug_info(flags)) {
    source = through_link(host, parent_of(source)) + "/" + name_of(source);
    for (auto& dir : include_dirs) dir = through_link(host, dir);
    project = through_link(host, project);
  }
  for (const auto& word : flags) {
    if (const auto link = link_of(host, word); !link.empty()) add_unique(flag_dirs, link);
  }
  flags = anchor_paths(host, flags, project);
}

Strings Layout::includes() const {
  Strings words;
  for (const auto& dir : include_dirs) words.push_back("-I" + dir);
  // The wrapper names such a source with #include <...>, which searches only the include path.
  if (holds(source, "\"") || source.ends_with('\\')) words.emplace_back("-I.");
  return words;
}

Strings Layout::includes_and_defines() const {
  Strings words = includes();
  return words += define_flags(defines);
}

Strings Layout::path_flags(bool for_gcc) const {
  Strings maps = {"-fdebug-prefix-map=" + work_dir + "=."};
  // Without this flag, gcc looks for a system header's siblings through the header's real path.
  // hawk would then not notice if a link on the original path were pointed elsewhere.
  if (for_gcc) maps.emplace_back("-fno-canonical-system-headers");
  Strings dirs = include_dirs;
  dirs += flag_dirs;
  dirs.push_back(source.substr(0, source.find('/', source.find('/') + 1)));
  for (const auto& dir : dirs) {
    if (dir.starts_with('/')) continue;
    maps += {"-ffile-prefix-map=" + dir + "/=", "-ffile-prefix-map=./" + dir + "/="};
  }
  return maps;
}

Strings Layout::flags_for(bool is_compiled_as_c) const {
  const auto language = language_of(flags);
  const bool is_in_c = language.empty() ? is_compiled_as_c : language == "c";
  Strings own = flags;
  std::erase_if(own, [&](const std::string& flag) {
    return flag.starts_with("-std=") && holds(flag, "++") == is_in_c;
  });
  return own;
}

std::string Layout::write_wrapper(const Host& host, const char* extension,
                                  const char* declaration) const {
  std::string text = include_line(source);
  for (std::size_t i = 0; i < name_expressions.size(); ++i) {
    text += "#line " + std::to_string(i + 1) + " \"name_expressions\"\n";
    text += declaration + name_pointer(i) + " = (void*)(" + name_expressions[i] + ");\n";
  }
  auto name = std::string(wrapper_stem) + extension;
  write_file(host.work_file(name), text);
  return name;
}

std::string Layout::tidy_log(const std::string& log) const {
  if (!holds(log, wrapper_stem)) return log;
  std::string tidy;
  for (const auto line : lines_of(log)) {
    if (!holds(line, std::string("from ") + wrapper_stem)) {
      tidy += replace_all(std::string(line), std::string(wrapper_stem) + ".cu", source);
    } else if (tidy.ends_with(",\n")) {
      tidy[tidy.size() - 2] = ':';
    }
  }
  return tidy;
}

std::string Layout::read_source(const Host& host) const {
  return read_file(host.work_file(source), limits::source_bytes, "the source");
}

std::string Layout::source_id(const Host& host) const {
  return short_hex(Sha256().add_field(name_of(source)).add(read_source(host)).finish());
}

void add_named_kernels(const Host& host, const std::vector<Kernel>& kernels,
                       const std::string& arch, const Pointee& pointee) {
  const auto expressions = host.list("name_expressions");
  Strings symbols;
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    symbols.emplace_back(pointee(name_pointer(i)));
  }
  host.add_kernels(with_names(kernels, arch, expressions, symbols));
}

std::vector<Kernel> with_names(const std::vector<Kernel>& kernels, const std::string& arch,
                               const Strings& expressions, const Strings& symbols) {
  std::vector<Kernel> named;
  for (std::size_t i = 0; i < symbols.size(); ++i) {
    if (symbols[i].empty()) continue;
    const auto found = std::ranges::find(kernels, symbols[i], &Kernel::symbol);
    named.push_back(found == kernels.end() ? Kernel{"", symbols[i], arch} : *found);
    named.back().name = expressions.at(i);
  }
  for (const auto& kernel : kernels) {
    if (!contains(symbols, kernel.symbol)) named.push_back(kernel);
  }
  return named;
}

}  // namespace hawk::plugin
