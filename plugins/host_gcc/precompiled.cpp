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
  const auto starts = [&](std::initializer_list<std::string_view> starts_of) {
    return std::ranges::any_of(starts_of,
                               [&](const auto& start) { return flag.starts_with(start); });
  };
  if (flag == "-w" || flag == "-pthread") return true;
  return flag.size() > 2 && !holds(flag, ",") &&
         starts({"-m",
                 "-W",
                 "-O",
                 "-D",
                 "-U",
                 "-I",
                 "-ffast-math",
                 "-ffp-contract",
                 "-ffinite-math",
                 "-funsafe-math",
                 "-fno-math-errno",
                 "-fno-trapping-math",
                 "-fno-signed-zeros",
                 "-fassociative-math",
                 "-freciprocal-math",
                 "-funroll",
                 "-ftree-",
                 "-fno-tree-",
                 "-fopenmp",
                 "-fvisibility",
                 "-fno-exceptions",
                 "-fno-rtti",
                 "-fno-strict-aliasing",
                 "-fno-omit-frame-pointer",
                 "-fwrapv",
                 "-fPIC"});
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

bool make(const Host& host, Strings command, const std::string& includes, const Strings& defines) {
  command += define_flags(defines);
  const auto is_clean = [&](const Strings& more) {
    auto argv = command;
    const auto reply = host.run(argv += more);
    return reply.status == 0 && reply.output.empty();
  };
  write_file(host.work_file(header), includes + again + "\n" + includes);
  bool is_made = is_clean({"-E", "-P", "-dD", "-x", "c++", header, "-o", "twice.i"}) &&
                 Audit().accepts(host.read_output("twice.i"));
  write_file(host.work_file(header), includes);
  is_made = is_made && is_clean({"-x", "c++-header", header});
  // Remove the header, so that a compile fails at once if g++ rejects the precompiled copy.
  ::unlink(host.work_file(header).c_str());
  return is_made;
}

}  // namespace

std::optional<Reply> compile_precompiled(const Host& host, const Layout& layout,
                                         const Strings& options, Strings command) {
  if (!is_gcc(host) || layout.is_c() || !std::ranges::all_of(layout.flags, is_harmless)) return {};
  const auto includes = find_prefix(layout.read_source(host), false).includes;
  const auto make_it = [&](const Strings& fixed) { return make(host, options, includes, fixed); };
  if (includes.empty() || !host.prepare(includes, file, make_it)) return {};
  host.depend(layout.source);
  auto reply = host.run(command += {"-include", header});
  if (reply.status == 0 && reply.output.empty()) return reply;
  host.do_without(file);
  return {};
}

}  // namespace hawk::plugin::gcc
