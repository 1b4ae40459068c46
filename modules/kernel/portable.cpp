// What a build of a portable kernel needs beyond its request, and the settings that steer it.
#include "modules/kernel/portable.hpp"

#include <algorithm>

#include "hawk/ext.hpp"

namespace hawk::kernel {
namespace {

constexpr std::pair<std::string_view, std::string_view> kernel_headers[] = {
#include "kernel_headers.inc"
};

std::vector<SettingSpec> kernel_specs() {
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
       .help = "How a portable kernel's dot rounds float32 operands. Unless it is set, it applies "
               "only to matrices of at least 16 by 16.",
       .choices = {"tf32", "tf32x3", "ieee"},
       .is_macro = true},
      {.name = "host_math",
       .type = choice,
       .default_value = "vector",
       .help = "Whose exp, log, sin, cos, tanh, erf and pow a portable kernel uses on the host: "
               "hawk's, which vectorise, or the C library's.",
       .choices = {"vector", "libm"},
       .is_macro = true},
      {.name = "static_shapes",
       .type = boolean,
       .default_value = "false",
       .help = "A kernel that is built when it is called is built for each size of its arrays.",
       .affects_key = true},
      {.name = "print_output_code",
       .type = boolean,
       .default_value = "false",
       .help = "Prints each source with its macros to stderr, on hits too."},
  };
}

void print_sources(const MutableRequest& request) {
  const auto& settings = request.resolved.settings;
  Strings macros = settings.at("defines").items;
  for (const auto& [name, setting] : settings.all) {
    if (!setting.spec->is_macro || settings.text(name) == setting.spec->default_value) continue;
    macros.push_back(setting.spec->variable() + "=" + settings.text(name));
  }
  for (const SourceFile& source : request.sources) {
    std::string text = "// " + source.shown + "\n";
    for (const auto& macro : macros) text += "// -D" + macro + "\n";
    request.context.diagnostics.print(text.append(source.text()) +
                                      (source.text().ends_with('\n') ? "" : "\n"));
  }
}

void rewrite_for_kernels(const MutableRequest& request) {
  if (is_portable(request.resolved, request.sources)) {
    request.resolved.headers.insert(std::begin(kernel_headers), std::end(kernel_headers));
    for (const Plugin& plugin : request.resolved.plugins.plugins) {
      add_portable_flags(request.resolved.settings, plugin.name, plugin.portable_flags);
    }
    // A default defines no macro, and the header must know if the user has chosen that same value.
    const auto& precision = request.resolved.settings.at("dot_precision");
    if (precision.from != Origin::built_in &&
        precision.items == Strings{precision.spec->default_value}) {
      set_define(request.resolved, precision.spec->variable(), precision.spec->default_value);
    }
  }
  if (!request.resolved.settings.is_on("print_output_code")) return;
  request.context.system.mark_uncacheable();  // A fast hit would not print.
  if (request.is_build) print_sources(request);
}

}  // namespace

bool is_portable(const ResolvedRequest& request, const std::vector<SourceFile>& sources) {
  const auto uses_it = [](std::string_view text) {
    return holds(text, "hawk/kernel.hpp") || holds(text, "HAWK_KERNEL(");
  };
  return std::ranges::any_of(sources, uses_it, &SourceFile::text) ||
         std::ranges::any_of(request.headers,
                             [&](const auto& header) { return uses_it(header.second); });
}

void add_portable_flags(ResolvedSettings& settings, const std::string& plugin,
                        const Strings& pairs) {
  Strings& flags = settings.all.at(plugin + ".flags").items;
  for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
    if (!holds(join(flags, " "), pairs[i + 1])) flags.insert(flags.begin(), pairs[i]);
  }
}

void set_define(ResolvedRequest& request, const std::string& name, const std::string& value) {
  auto& defines = request.settings.all.at("defines").items;
  std::erase_if(defines, [&](const auto& define) { return define_name(define) == name; });
  defines.insert(std::ranges::lower_bound(defines, name, {}, define_name), name + "=" + value);
}

extern constexpr Module module{
    .settings = kernel_specs, .warnings = "no-effect", .rewrite_request = rewrite_for_kernels};

}  // namespace hawk::kernel
