#include "plugins/host_gcc/precompiled.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "plugins/common/host_compiler.hpp"
#include "plugins/common/prefix.hpp"

namespace hawk::plugin::gcc {
namespace {

constexpr const char* header = "hawk_prefix.h";
constexpr const char* file = "hawk_prefix.h.gch";
constexpr const char* again = "hawk_again";

// Flags that neither add inputs nor describe the compile in its output.
bool is_harmless(const std::string& flag) {
  constexpr std::string_view words = "-w -pthread -pipe -ansi -fPIC -fpic -fPIE -fpie -fwrapv";
  constexpr std::string_view starts =
      "-m -W -O -D -U -I -isystem -iquote -idirafter -std= -pedantic -ffast-math -ffp-contract "
      "-ffinite-math -funsafe-math -fno-math-errno -fno-trapping-math -fno-signed-zeros "
      "-fassociative-math -freciprocal-math -funroll -ftree- -fno-tree- -fopenmp -fvisibility "
      "-fno-exceptions -fno-rtti -fno-strict- -fno-omit-frame-pointer -fdiagnostics-color "
      "-fstack-protector -fno-plt -ffunction-sections -fdata-sections";
  return is_listed(flag, words) || (starts_as_listed(flag, starts) && !holds(flag, ","));
}

// Returns "" if a compile with these options can use a precompiled header.
std::string why_not(const CommandLine& flags) {
  const auto found = std::ranges::find_if_not(flags.options, is_harmless, &Option::name);
  if (found == flags.options.end()) return {};
  return quote(found->words.front()) + " might change what it gives";
}

// The header is not in the source's folder, where an #include "..." looks first.
std::string prefix_of(std::string_view text, const std::string& source, bool can_name_folder) {
  constexpr std::string_view quoted = "#include \"";
  const auto folder = source.substr(0, source.rfind('/') + 1);
  const auto includes = find_prefix(text, can_name_folder && is_shell_safe(folder)).includes;
  std::string prefix;
  for (const auto line : lines_of(includes)) {
    if (!line.starts_with(quoted) || line[quoted.size()] == '/') {
      prefix += line;
      continue;
    }
    const auto beside = "\"" + folder + std::string(trim(line.substr(quoted.size())));
    prefix.append("#if __has_include(" + beside + ")\n#include " + beside + "\n#else\n");
    prefix.append(line).append("#endif\n");
  }
  return prefix;
}

// Checks that including the headers a second time has no effect. It reads the output of `g++ -E -P
// -dD` for a file that holds the includes, a marker, and the includes again.
class Audit {
 public:
  bool accepts(std::string_view output) {
    std::optional<Macros> at_mark;
    for (const auto whole : lines_of(output)) {
      const auto line = trim(whole);
      if (line == again) {
        at_mark = macros_;
      } else if (line.starts_with("#define ") || line.starts_with("#undef ")) {
        follow_macro(line);
      } else if (!line.empty() && (at_mark || holds(line, header) || !follow_pragma(line))) {
        return false;
      }
    }
    return at_mark == macros_ && options_ == 0 && visibility_ == 0;
  }

 private:
  using Macros = std::map<std::string_view, std::string_view>;

  void follow_macro(std::string_view line) {
    const auto rest = line.substr(line.find(' ') + 1);
    const auto name = rest.substr(0, rest.find_first_of(" ("));
    if (line.starts_with("#undef")) {
      macros_.erase(name);
    } else {
      macros_[name] = rest;
    }
  }

  // g++ does not save every pragma's state, so none may last past the headers.
  bool follow_pragma(std::string_view line) {
    if (!line.starts_with("#pragma")) return true;
    auto words = split(line.substr(7), " (");
    std::erase(words, "GCC");
    words.resize(2);
    options_ += (words[0] == "push_options") - (words[0] == "pop_options");
    if (words[0] == "visibility") visibility_ += words[1] == "push" ? 1 : -1;
    if (words[0] == "target" || words[0] == "optimize") return options_ > 0;
    // If an "ignored" pragma is lost, a warning appears and hawk falls back to a plain compile. The
    // loss of an "error" pragma would go unnoticed.
    if (words[0] == "diagnostic") return contains({"push", "pop", "ignored"}, words[1]);
    return contains({"push_options", "pop_options", "visibility", "unroll", "ivdep", "omp"},
                    words[0]);
  }

  Macros macros_;
  int options_ = 0, visibility_ = 0;
};

// `run` returns whether the command succeeded and printed nothing. It runs where `name` leads to
// the file `path`.
bool make(const Strings& command, const std::string& prefix, const std::string& name,
          const std::string& path, const std::function<bool(const Strings&)>& run) {
  const auto is_clean = [&](const Strings& more) {
    auto argv = command;
    return run(argv += more);
  };
  write_file(path, prefix + again + "\n" + prefix);
  bool is_made = is_clean({"-E", "-P", "-dD", "-x", "c++", name, "-o", name + ".i"}) &&
                 Audit().accepts(read_step_file(path + ".i"));
  write_file(path, prefix);
  is_made = is_made && is_clean({"-x", "c++-header", name});
  // Remove the header, so that a compile fails at once if g++ rejects the precompiled copy.
  ::unlink(path.c_str());
  return is_made;
}

bool is_cpp(const CommandLine& command) {
  if (command.has({"-x"})) return command.value("-x") == "c++";
  return !command.inputs().front().ends_with(".c");
}

}  // namespace

std::optional<Reply> compile_precompiled(const Host& host, const Layout& layout,
                                         const Strings& options, Strings command) {
  const auto prefix = prefix_of(layout.read_source(host), layout.source, true);
  if (prefix.empty() || layout.is_c()) return {};
  Strings flags = {""};
  const auto reason =
      is_gcc(host) ? why_not(parse_gcc_command(flags += layout.flags, {})) : "only g++ has them";
  if (!reason.empty()) {
    host.decline_to_prepare(reason);
    return {};
  }
  const auto make_it = [&](const Strings& fixed) {
    Strings argv = options;
    return make(argv += define_flags(fixed), prefix, header, host.work_file(header),
                [&](const Strings& words) {
                  const auto reply = host.run(words);
                  return reply.status == 0 && reply.output.empty();
                });
  };
  if (!host.prepare(prefix, file, make_it)) return {};
  host.depend(layout.source);
  auto reply = host.run(command += {"-include", header});
  if (reply.status == 0 && reply.output.empty()) return reply;
  host.do_without(file);
  return {};
}

void offer_precompiled(const Launch& launch, const CommandLine& command, TextCompile& job) {
  const auto& source = job.source;
  const auto prefix =
      prefix_of(read_step_file(launch.path(source)), source, source.starts_with('/'));
  if (prefix.empty() || !is_cpp(command) || !is_gcc_program(command.compiler)) return;
  CommandLine flags = command;
  std::erase_if(flags.options, [](const Option& each) {
    return each.name.empty() || is_listed(each.name, "-c -o -x -D -U -MD -MMD -MP -MF -MT -MQ");
  });
  const bool has_depfile = command.has({"-MD", "-MMD"});
  auto reason = why_not(flags);
  if (has_depfile && !(command.has({"-MF"}) && command.has({"-o"}))) {
    reason = "the command does not name its depfile with -MF and its object with -o";
  }
  if (!reason.empty()) return launch.decline_to_prepare(reason);

  // g++ would list other files for a compile with the header, so the preprocessor makes the
  // depfile.
  const auto depfile = launch.file("unit.d");
  auto compile = command.words_without({"-MD", "-MMD", "-MP", "-MF", "-MT", "-MQ"});
  compile += {"-include", launch.file(header)};
  if (has_depfile) {
    for (const Option& option : command.options) {
      if (is_listed(option.name, "-MD -MMD -MP -MT -MQ")) job.preprocess += option.words;
    }
    if (!command.has({"-MT", "-MQ"})) job.preprocess += {"-MQ", command.value("-o")};
    job.preprocess += {"-MF", depfile};
    compile.insert(compile.begin(), {"/bin/sh", "-c", R"(cat "$0" > "$1" && shift && exec "$@")",
                                     depfile, command.value("-MF")});
  }
  job.covered += {depfile, launch.file(file)};
  job.reject_quicker = [&launch] { remove_tree(launch.file(file)); };
  job.quicker = [=, &launch](const Strings& defines, const std::function<void()>& stop_early) {
    auto options = flags.words_without({});
    options += defines;
    const auto is_relative = [](const Option& each) {
      return !each.value.empty() && !each.value.starts_with('/');
    };
    const auto place = std::ranges::any_of(flags.options, is_relative) ? launch.cwd() : "";
    const auto make_it = [&] {
      stop_early();
      return make(options, prefix, launch.file(header), launch.file(header),
                  [&](const Strings& words) {
                    const hawk_step& step = launch.run(words);
                    return step.status == 0 && is_silent(step);
                  });
    };
    const auto key = join(options, "\n") + "\n" + place + "\n" + prefix;
    return launch.prepare(key, file, make_it) ? compile : Strings();
  };
}

}  // namespace hawk::plugin::gcc
