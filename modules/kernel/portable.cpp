// What a build of a portable kernel needs beyond its request, and the settings that steer it.
#include "modules/kernel/portable.hpp"

#include <algorithm>

#include "plugin/module.hpp"
#include "settings/parse.hpp"

namespace hawk {
namespace {

constexpr std::pair<std::string_view, std::string_view> kernel_headers[] = {
#include "modules/kernel_headers.inc"
};

std::vector<Row> kernel_rows() {
  using enum SettingType;
  return {
      {.name = "index_dtype",
       .type = choice,
       .default_value = "int32",
       .help = "The type that counts a portable kernel's samples.",
       .choices = {"int32", "int64"},
       .is_macro = true},
      {.name = "dot_precision",
       .type = choice,
       .default_value = "tf32",
       .help = "How a portable kernel's dot rounds float32 operands.",
       .choices = {"tf32", "tf32x3", "ieee"},
       .is_macro = true},
      {.name = "static_shapes",
       .type = boolean,
       .default_value = "false",
       .help = "A kernel that is built when it is called is built for each size of its arrays.",
       .steers = true},
      {.name = "print_output_code",
       .type = boolean,
       .default_value = "false",
       .help = "Prints each source with its macros to stderr, on hits too."},
  };
}

// No target fuses a multiply with an add, so that all give the same bits. The host's other two
// change no result, and let square roots and branches vectorise. The user's flags go before these.
void add_flags(ResolvedSettings& settings) {
  constexpr std::array<std::array<const char*, 3>, 6> defaults = {{
      {"host_gcc.flags", "-ffp-contract=off", "fp-contract"},
      {"host_gcc.flags", "-fno-math-errno", "math-errno"},
      {"host_gcc.flags", "-fno-trapping-math", "trapping-math"},
      {"nvcc.flags", "--fmad=false", "fmad"},
      {"nvrtc.flags", "--fmad=false", "fmad"},
      {"hipcc.flags", "-ffp-contract=off", "fp-contract"},
  }};
  for (const auto& [setting, flag, subject] : defaults) {
    const auto found = settings.all.find(setting);
    if (found == settings.all.end() || holds(join(found->second.items, " "), subject)) continue;
    found->second.items.insert(found->second.items.begin(), flag);
  }
}

void print_sources(const Draft& draft) {
  const auto& settings = draft.setup.settings;
  Strings macros = settings.at("defines").items;
  for (const auto& [name, setting] : settings.all) {
    if (!setting.row->is_macro || settings.text(name) == setting.row->default_value) continue;
    macros.push_back(setting.row->variable() + "=" + settings.text(name));
  }
  for (const SourceFile& source : draft.sources) {
    std::string text = "// " + source.shown + "\n";
    for (const auto& macro : macros) text += "// -D" + macro + "\n";
    draft.setup.session.print(text.append(source.text()) +
                              (source.text().ends_with('\n') ? "" : "\n"));
  }
}

void amend_for_kernels(const Draft& draft) {
  if (is_portable(draft.setup, draft.sources)) {
    draft.setup.headers.insert(std::begin(kernel_headers), std::end(kernel_headers));
    add_flags(draft.setup.settings);
  }
  if (draft.setup.settings.text("print_output_code") != "true") return;
  Ledger::spoil();  // A shortcut would not come this way.
  if (draft.is_build) print_sources(draft);
}

// After the tuner's module, whose macros are printed here.
[[gnu::constructor(103)]] void add_kernel_module() {
  modules().push_back({.rows = kernel_rows, .amend = amend_for_kernels});
}

}  // namespace

bool is_portable(const Setup& setup, const std::vector<SourceFile>& sources) {
  const auto uses_it = [](std::string_view text) {
    return holds(text, "hawk/kernel.hpp") || holds(text, "HAWK_KERNEL(");
  };
  return std::ranges::any_of(sources, uses_it, &SourceFile::text) ||
         std::ranges::any_of(setup.headers,
                             [&](const auto& header) { return uses_it(header.second); });
}

void set_define(Setup& setup, const std::string& name, const std::string& value) {
  auto& defines = setup.settings.all.at("defines").items;
  std::erase_if(defines, [&](const auto& define) { return define_name(define) == name; });
  defines.insert(std::ranges::lower_bound(defines, name, {}, define_name), name + "=" + value);
}

}  // namespace hawk
