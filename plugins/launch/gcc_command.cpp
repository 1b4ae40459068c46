#include "plugins/launch/gcc_command.hpp"

#include <algorithm>

namespace hawk::plugin {
namespace {

// These take a value as the next word, or joined to the flag. A longer name comes before any that
// it starts with.
constexpr std::string_view flags_with_value =
    "-isystem -iquote -idirafter -include-pch -include -imacros -isysroot -iprefix "
    "-iwithprefixbefore -iwithprefix -imultilib -MF -MT -MQ -MJ -I -D -U -L -l -B -T -x -o";
// These take it only as the next word.
constexpr std::string_view flags_before_value =
    "-Xlinker -Xassembler -Xpreprocessor -Xclang -Xarch_host -Xarch_device -Xoffload-linker "
    "-Xcuda-ptxas -Xcuda-fatbinary -Xopenmp-target -mllvm -target -arch -u -z -e -A -F -rpath "
    "--param --sysroot --config -specs -wrapper -aux-info -dumpbase -dumpbase-ext -dumpdir "
    "--serialize-diagnostics -gcc-toolchain -working-directory -ivfsoverlay -cxx-isystem";
constexpr std::string_view flags_with_path = "-I -isystem -iquote -idirafter -include -imacros";
constexpr int most_response_files = 100;

Strings expand(const Strings& words, const WordReader& read, int& files_left) {
  Strings expanded;
  for (const auto& word : words) {
    if (!word.starts_with('@')) {
      expanded.push_back(word);
      continue;
    }
    expect(--files_left >= 0);
    expanded += expand(read(word.substr(1)), read, files_left);
  }
  return expanded;
}

bool makes_precompiled_header(const CommandLine& command) {
  const auto is_header = [](const std::string& input) {
    const auto dot = input.rfind('.');
    return dot != input.npos && is_listed(input.substr(dot), ".h .hh .hp .hpp .hxx .h++ .H .tcc");
  };
  const auto language = command.value("-x");
  return holds(language, "header") ||
         (language.empty() && std::ranges::any_of(command.inputs(), is_header));
}

// A flag that maps the working directory to a fixed name lets checkouts share debug information.
// So its key says how the folder stands to the working directory, and not where it is.
bool respell_prefix_maps(const Launch& launch, Strings& key) {
  bool maps_cwd = false;
  for (auto& word : key) {
    if (!starts_as_listed(word, "-fdebug-prefix-map= -ffile-prefix-map=")) continue;
    const auto start = word.find('=') + 1, end = word.find('=', start);
    const auto old = word.substr(start, end - start), relative = launch.relative_path(old);
    const auto cwd = relative == old ? "" : real_path(".");
    const auto rest = path_below(cwd, old);
    if (end == word.npos || cwd.empty() || !rest) continue;
    word.replace(start, old.size(), relative + "/" + std::string(*rest));
    maps_cwd = true;
  }
  return maps_cwd;
}

}  // namespace

CommandLine parse_gcc_command(const Strings& argv, const WordReader& read) {
  static const Strings joined = split(flags_with_value, " ");
  int files_left = most_response_files;
  const auto words = expand({argv.begin() + 1, argv.end()}, read, files_left);
  CommandLine command{argv.front(), {}};
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto flag =
        std::ranges::find_if(joined, [&](const auto& name) { return word.starts_with(name); });
    if (!word.starts_with('-') || word == "-") {
      command.options.push_back({"", word, {word}});
    } else if ((contains(joined, word) || is_listed(word, flags_before_value)) &&
               i + 1 < words.size()) {
      command.options.push_back({word, words[i + 1], {word, words[i + 1]}});
      ++i;
    } else if (flag != joined.end()) {
      command.options.push_back({*flag, word.substr(flag->size()), {word}});
    } else {
      command.options.push_back({word, "", {word}});
    }
  }
  return command;
}

std::string why_pass_through(std::string_view flag) {
  if (is_listed(flag, "-E -M -MM -fsyntax-only --analyze --preprocess")) return "no-compile";
  if (is_listed(flag, "-### -dumpversion -dumpfullversion -dumpmachine -dumpspecs") ||
      starts_as_listed(flag, "--version --help -print- --print- --target-help")) {
    return "query";
  }
  // They tell of the run itself, such as its times and its temporary files.
  if (is_listed(flag, "-v --verbose -Q -Wl,-v -Wl,--stats") ||
      starts_as_listed(flag, "-ftime- -fmem-report -fproc-stat-report -time")) {
    return "report";
  }
  if (starts_as_listed(flag, "-save-temps --save-temps")) return "keeps-temporaries";
  // An object must match the notes and the counts that lie beside it, by a stamp that is the time.
  if (is_listed(flag, "--coverage -coverage -ftest-coverage -fprofile-arcs")) return "coverage";
  // The compiler keeps a cache of its own for them, and checks it by times.
  if (starts_as_listed(flag, "-fmodule -fcxx-modules --precompile")) return "modules";
  if (is_listed(flag, "-emit-pch")) return "precompiled-header";
  if (is_listed(flag, "-wrapper -working-directory") ||
      is_listed(flag, "--offload-arch=native --cuda-gpu-arch=native")) {
    return "unsupported-option";
  }
  return {};
}

bool is_debug_flag(std::string_view flag) {
  return flag.starts_with("-g") && flag != "-g0" && !starts_as_listed(flag, "-gen -gcc");
}

std::uint32_t uses_of_flag(std::string_view flag) {
  if (flag.starts_with("-m") && holds(flag, "=native")) return HAWK_USES_CPU;
  // Names that are made from the source's path must differ between the units of a device link.
  return starts_as_listed(flag, "-fprofile- -fcoverage- -flto -fgpu-rdc") ? HAWK_USES_FOLDER : 0;
}

bool is_plain_flag(std::string_view flag) {
  constexpr std::string_view others =
      "-g3 -ggdb3 -gembed-source -grecord-command-line -gsplit-dwarf -gcc -gen -Wp, -Wa, "
      "-Wdocumentation -Weverything -Wimplicit-fallthrough=1 -include-pch -flto -fdump- -fplugin "
      "-fpass-plugin -fstack-usage -fcallgraph-info -fopt-info -fsave-optimization-record "
      "-fprofile- -fcoverage- -fauto-profile -frecord- -fdebug-macro -fdebug-cpp -fcompare-debug "
      "-fdirectives-only -fpreprocessed -fpch- -fembed- -fdiagnostics-format -fanalyzer -fdeps- "
      "-fopenacc -foffload -fopenmp-targets -frewrite- -fminimize-whitespace -fuse-line-directives "
      "-fkeep-system-includes -finput-charset -fsycl";
  constexpr std::string_view starts =
      "-O -g -W -m -f -std= -stdlib= -pedantic -nostdinc --sysroot --target= --param -I -D -U -L "
      "-l -B -isystem -iquote -idirafter -include -imacros -isysroot";
  constexpr std::string_view words =
      "-c -o -x -w -ansi -pipe -pthread -shared -rdynamic -target -MD -MMD -MP -MF -MT -MQ";
  return !starts_as_listed(flag, others) &&
         (starts_as_listed(flag, starts) || is_listed(flag, words));
}

bool has_hidden_options() {
  return std::ranges::any_of(
      std::array{"CCC_OVERRIDE_OPTIONS", "DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES",
                 "GCC_COMPARE_DEBUG", "CC_PRINT_OPTIONS", "CC_PRINT_HEADERS"},
      [](const char* name) { return std::getenv(name) != nullptr; });
}

bool is_gcc_program(const std::string& path) {
  const auto name = name_of(real_path(path));
  return (holds(name, "gcc") || holds(name, "g++") || holds(name, "-gnu-c")) &&
         !holds(name, "clang") && !read_start(path).starts_with("#!");
}

bool has_only_plain_options(const CommandLine& command) {
  const auto is_plain = [](const Option& each) {
    const bool is_for_incbin = each.name == "-Xassembler" && each.value.starts_with("-I");
    return each.name.empty() || is_for_incbin || is_plain_flag(each.name);
  };
  return std::ranges::all_of(command.options, is_plain) && !has_hidden_options();
}

Reading read_gcc_command(const Launch& launch, const CommandLine& command, bool is_movable) {
  Reading reading = start_reading(launch, command, flags_with_path, is_movable);
  // Clang checks a precompiled header by the times of its sources, which a hit would not have.
  if (makes_precompiled_header(command) && !is_gcc_program(command.compiler))
    reading.pass_through = "precompiled-header";
  bool has_debug_info = false;
  for (const Option& option : command.options) {
    const auto& flag = option.name.starts_with("-X") ? option.value : option.name;
    if (auto reason = why_pass_through(flag); !reason.empty())
      reading.pass_through = std::move(reason);
    reading.uses |= uses_of_flag(flag);
    has_debug_info |= is_debug_flag(flag);
  }
  const bool maps_cwd = respell_prefix_maps(launch, reading.key);
  if (has_debug_info && !maps_cwd) reading.uses |= HAWK_USES_FOLDER;
  return reading;
}

}  // namespace hawk::plugin
