#include "plugins/nvrtc/precompiled.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "plugins/common/prefix.hpp"
#include "plugins/common/ptxas_report.hpp"
#include "plugins/nvrtc/worker.hpp"

namespace hawk::plugin::nvrtc {
namespace {

constexpr const char* file = "prefix.pch";
constexpr const char* text_file = "text.cu";

// Flags that neither add inputs nor put the source's name or lines in the output.
bool is_harmless(const std::string& flag) {
  const auto name = flag.substr(0, flag.find('=')).erase(0, flag.find_first_not_of('-'));
  if (flag.size() > 2 && contains({"-D", "-U", "-I"}, flag.substr(0, 2))) return true;
  return contains({"use_fast_math",
                   "ftz",
                   "prec-sqrt",
                   "prec-div",
                   "fmad",
                   "maxrregcount",
                   "Xptxas",
                   "ptxas-options",
                   "extra-device-vectorization",
                   "restrict",
                   "default-device",
                   "device-as-default-execution-space",
                   "device-int128",
                   "Ofc",
                   "Ofast-compile",
                   "w",
                   "disable-warnings",
                   "diag-suppress",
                   "std",
                   "expt-relaxed-constexpr"},
                  name);
}

// The defines as options, and the lines that give the placeholder macros their values.
struct Defines {
  Defines(const Strings& all, const Strings& fixed) {
    for (const auto& define : all) {
      if (contains(fixed, define)) {
        options.push_back("-D" + define);
        continue;
      }
      const auto equals = define.find('=');
      const auto name = define.substr(0, equals), stand_in = "HAWK_VALUE_OF_" + name;
      is_possible &= !holds(name, "(") && !holds(define, "/*");
      // The placeholder expands to a macro call with too many arguments and to an unterminated one.
      // No pragma can silence both errors.
      options += {"-D" + name + "=" + stand_in, "-D" + stand_in + "=HAWK_TRIP(1,2,3)HAWK_TRIP("};
      lines += "#undef " + stand_in + "\n#define " + stand_in + " " +
               (equals == std::string::npos ? "1" : define.substr(equals + 1)) + "\n";
    }
  }

  Strings options = {"-DHAWK_TRIP(a)="};
  std::string lines;
  bool is_possible = true;
};

// Removes NVRTC's note about the precompiled header from the log. Returns nullopt unless the
// compile succeeded and the log holds that note and nothing else but ptxas's report.
std::optional<Reply> without_note(const Reply& reply, std::string_view verb) {
  const auto note = "\": " + std::string(verb) + " precompiled header file \"" + file + "\"\n";
  std::string rest;
  for (const auto line : lines_of(reply.output)) rest += line.ends_with(note) ? "" : line;
  const bool is_clean = reply.status == done && rest.size() < reply.output.size() &&
                        cuda::without_ptxas_report(rest, {}).empty();
  return is_clean ? std::optional(Reply{done, rest}) : std::nullopt;
}

}  // namespace

std::optional<Reply> compile_precompiled(const Host& host, const Layout& layout,
                                         const Runner& run) {
  const auto source = layout.read_source(host);
  const auto prefix = find_prefix(source, true);
  if (prefix.includes.empty()) return std::nullopt;
  const auto harmful = std::ranges::find_if_not(layout.flags, is_harmless);
  if (harmful != layout.flags.end()) {
    host.decline_to_prepare(quote(*harmful) + " might change what it gives");
    return std::nullopt;
  }
  const auto start = prefix.includes + "#pragma nv_hdrstop\n";

  const auto make = [&](const Strings& fixed) {
    Defines defines(layout.defines, fixed);
    write_file(host.work_file(text_file), start);
    return defines.is_possible &&
           without_note(
               run(text_file, {}, defines.options += {std::string("--create-pch=") + file}),
               "creating") &&
           !status_of(host.work_file(clock_file)) && !status_of(host.work_file(source_name_file));
  };
  // The stack limit is in the key because it shifts the addresses that a precompiled header holds.
  rlimit stack{};
  ::getrlimit(RLIMIT_STACK, &stack);
  const auto key = start + parent_of(layout.source) + "\n" + std::to_string(stack.rlim_cur);
  const auto fixed = host.prepare(key, file, make);
  if (!fixed) return std::nullopt;

  Defines defines(layout.defines, *fixed);
  host.depend(layout.source);
  const auto line = 1 + std::count(source.begin(), source.begin() + prefix.bytes, '\n');
  write_file(host.work_file(text_file), start + defines.lines + "#line " + std::to_string(line) +
                                            "\n" + source.substr(prefix.bytes));
  defines.options.push_back(std::string("--use-pch=") + file);
  auto reply = defines.is_possible
                   ? without_note(run(text_file, layout.name_expressions, defines.options), "using")
                   : std::nullopt;
  if (!reply) host.do_without(file);
  return reply;
}

}  // namespace hawk::plugin::nvrtc
