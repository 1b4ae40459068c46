// Host kernels through g++, or a compiler that takes its flags.
#include <algorithm>

#include "gpu/kernels.hpp"
#include "plugins/common/diagnose.hpp"
#include "plugins/common/flag_reader.hpp"
#include "plugins/common/flags.hpp"
#include "plugins/common/host_compiler.hpp"
#include "plugins/common/layout.hpp"
#include "plugins/common/libraries.hpp"
#include "plugins/common/paths.hpp"
#include "plugins/host_gcc/precompiled.hpp"
#include "util/cpu_features.hpp"
#include "util/files.hpp"

namespace hawk::plugin {
namespace {

std::string find_compiler(const Host& host) {
  const auto named = host.text("host_gcc.path"), cxx = host.variable("CXX");
  if (!named.empty()) {
    auto path = host.find_program(named);
    if (path.empty()) refuse_missing_program("host_gcc.path", named);
    return path;
  }
  auto words = split(cxx, " ");
  // A launcher or a cache before the compiler would only hide what the compiler reads.
  std::erase_if(words, [](const auto& word) {
    return is_listed(name_of(word), "ccache sccache hawk env distcc icecc");
  });
  const bool is_hawks = name_of(cxx) == "hawk-c++";
  for (const auto& name : {cxx.empty() ? "g++" : is_hawks ? "c++" : cxx, join(words, " ")}) {
    if (auto path = host.find_program(name); !path.empty()) return path;
  }
  throw Error(ErrorKind::toolchain,
              cxx.empty() ? "g++ is not on PATH; install it (apt install g++) or set host_gcc.path"
                          : "CXX is " + quote(cxx) + ", which is not a program; correct it, or " +
                                "set host_gcc.path and put any flags in host_gcc.flags");
}

// Compilers list their archs only when they are given a wrong one.
Strings list_archs(const Host& host, const std::string& compiler) {
  const auto refusal = host.ask({compiler, "-march=none", "-E", "-x", "c++", "/dev/null"}, {},
                                HAWK_RUN_IGNORE_STATUS);
  Strings archs = {"native"};
  const auto start = refusal.find(" are: ");
  if (start == std::string::npos) return archs;
  const auto list = refusal.substr(start + 6, refusal.find_first_of(";\n", start) - start - 6);
  for (const auto& name : split(list, ", ")) add_unique(archs, name);
  return archs;
}

void find_toolchain(const Host& host) {
  const auto path = find_compiler(host);
  const auto compiler = identify_host_compiler(host, path);
  host.set_toolchain(
      {compiler.version, list_archs(host, path), compiler.files, {compiler.root}, {path}});
}

void parse_archs(const Host& host, const char* text) {
  const auto items = split(lower(text), ",; \t\r\n");
  if (items.size() != 1) throw SettingError("host.arch", quote(text) + " is not one CPU's name");
  host.add_arch(items.front().starts_with("-march=") ? items.front().substr(7) : items.front());
}

// Records the features that a CPU needs to run the result. A wrong flag is ignored here, because
// the compile will report it.
void add_features(const Host& host, Strings flags) {
  std::erase_if(flags, [](const auto& flag) { return !flag.starts_with("-m"); });
  const auto scope = native_flags(flags).empty() ? HAWK_RUN_REMEMBER : HAWK_RUN_ABOUT_MACHINE;
  Strings argv = {host.notes().front(), "-dM", "-E", "-x", "c++", "/dev/null"};
  const auto macros = host.ask(argv += flags, {}, scope | HAWK_RUN_IGNORE_STATUS);
  host.add_detail("features", join(cpu_features_in(macros), " "));
}

void read_flags(const Host& /*host*/, hawk_flags* flags) {
  read_gcc_flags(flags, "-march=", "host.arch");
}

void plan(const Host& host, const hawk_request* request) {
  check_flags(host, "host_gcc", {"-march"}, "host.arch");
  for (const auto& flag : host.list("host_gcc.flags")) {
    if (!contains({"--coverage", "-ftest-coverage", "-fprofile-arcs", "-fprofile-generate",
                   "-fprofile-use"},
                  flag))
      continue;
    throw SettingError("host_gcc.flags",
                       quote(flag) +
                           " keeps files beside the object, in a folder that hawk removes; " +
                           "for profiles, use -fprofile-generate=DIR and -fprofile-use=DIR");
  }
  const std::string arch = request->archs[0];
  // On Arm, extensions follow a plus sign.
  if (const auto known = host.archs(); !contains(known, arch.substr(0, arch.find('+')))) {
    throw SettingError("host.arch", host.version() + " cannot build " + quote(arch) +
                                        "; did you mean " + quote(nearest(arch, known)) +
                                        "? It has " + join(known, ", "));
  }
  Strings flags = {"-march=" + arch};
  add_features(host, flags += host.list("host_gcc.flags"));
  key_native_flags(host, host.notes().front(), flags += host.list("host_gcc.link_flags"));
  host.add_arch(arch);
  for (std::size_t i = 0; request->sources[i]; ++i) host.add_unit(i, "object", {arch});
}

Strings common_words(const Host& host, const std::string& arch) {
  return {host.notes().front(), "-" + host.text("opt_level"), "-march=" + arch, "-fPIC"};
}

void compile(const Host& host, const hawk_unit* unit) {
  const Layout layout(host, *unit, host.list("host_gcc.flags"));
  const std::string arch = unit->archs[0];
  Strings argv = common_words(host, arch);
  if (!layout.is_c()) argv.push_back("-std=" + host.text("std"));
  // Without this flag, variants that are loaded side by side would share their inline variables.
  if (is_gcc(host)) argv.emplace_back("-fno-gnu-unique");
  argv += layout.includes();
  argv += layout.path_flags(is_gcc(host));
  Strings options = argv;
  const auto flags = layout.flags_for(layout.is_c());
  options += flags;
  argv += define_flags(layout.defines);
  // Let .incbin find files beside the source. By default it looks in the working directory.
  argv += {"-Xassembler", "-I" + parent_of(layout.source)};
  if (is_gcc(host) && holds(join(layout.flags, " "), "-fprofile-")) {
    // gcc names a profile after the object file, which is temporary here. Use the source's name.
    argv +=
        {"-fprofile-prefix-path=" + layout.work_dir, "-dumpbase", "./" + name_of(layout.source)};
  }
  argv += {"-x", layout.is_c() ? "c" : "c++"};
  argv += flags;
  const auto input =
      layout.name_expressions.empty()
          ? layout.source
          : layout.write_wrapper(host, ".cpp", "__attribute__((visibility(\"hidden\"))) void* ");
  argv += {"-c", input, "-o", "unit.o"};
  const auto quick = gcc::compile_precompiled(host, layout, options, argv);
  const auto reply = quick ? *quick : host.run(argv, {}, HAWK_RUN_IN_STEPS);
  conclude(host, "the compiler", {reply.status, layout.tidy_log(reply.output)});

  const auto object = host.read_output("unit.o");
  host.add_blob("unit.o", object);
  // With clang's -flto, for example, the object is bitcode.
  if (!gpu::Elf::matches(object)) return;
  const gpu::Elf elf(object);
  add_named_kernels(host, gpu::functions_in_object(elf, arch), arch,
                    [&](const auto& name) { return elf.pointee(name); });
}

void link(const Host& host, const hawk_join* join) {
  Strings argv = common_words(host, join->images[0]);
  const std::string emit = join->emit;
  if (emit == "shared") argv.emplace_back("-shared");
  argv += to_strings(join->files);
  // Flags such as -fopenmp and -flto count here too, and a library must follow the objects.
  auto flags = flags_for_link(host, host.list("host_gcc.flags"), *join);
  if (emit == "object") {
    // Libraries are for the final link.
    argv += Libraries(flags).other_flags;
    argv += {"-r", "-nostdlib"};
  } else {
    argv += flags += flags_for_link(host, host.list("host_gcc.link_flags"), *join);
    for (const auto& option : run_path_options(host, flags)) argv += {"-Xlinker", option};
  }
  conclude(host, "the linker", host.run(argv += {"-o", "linked"}));
  host.add_blob(join->emit, host.read_output("linked"));
}

constexpr const char* extensions[] = {".cpp", ".cc", ".cxx", ".c", nullptr};
constexpr const char* environment[] = {HAWK_GCC_VARIABLES, nullptr};
constexpr const hawk_output* outputs[] = {&shared_output, &object_output, &executable_output,
                                          nullptr};
constexpr hawk_setting path_setting = {sizeof(hawk_setting),
                                       "host_gcc.path",
                                       HAWK_TYPE_PROGRAM,
                                       HAWK_EFFECT_NONE,
                                       nullptr,
                                       "The host compiler. By default $CXX, else g++.",
                                       nullptr};
constexpr const hawk_setting* settings[] = {&path_setting, nullptr};

constexpr hawk_plugin declaration = {
    .size = sizeof(hawk_plugin),
    .abi_major = HAWK_ABI_MAJOR,
    .abi_minor = HAWK_ABI_MINOR,
    .name = "host_gcc",
    .version = "2",
    .target = "host",
    .priority = 10,
    .flags = HAWK_PLUGIN_ACCEPTS_OPT_LEVEL | HAWK_PLUGIN_NAMES_ITS_INPUTS,
    .extensions = extensions,
    .outputs = outputs,
    .settings = settings,
    .environment = environment,
    .fallback_arch = "native",
    .sample = R"(
extern "C" void sample(float* x, int n) {
  for (int i = 0; i < n; ++i) x[i] = x[i] * SAMPLE_VALUE + i;
}
)",
    .find_toolchain = hit_operation<find_toolchain>,
    .parse_archs = hit_operation<parse_archs>,
    .probe = nullptr,
    .plan = hit_operation<plan>,
    .compile = operation<compile>,
    .pack = nullptr,
    .link = operation<link>,
    .prebuilt_extensions = object_extensions,
    .read_flags = hit_operation<read_flags>,
};

}  // namespace
}  // namespace hawk::plugin

const hawk_plugin* hawk_plugin_entry() {
  return &hawk::plugin::declaration;
}

// -fno-math-errno and -fno-trapping-math change no result, and let square roots and branches
// vectorise.
hawk_strings hawk_plugin_portable_flags() {
  static constexpr const char* flags[] = {
      "-ffp-contract=off", "fp-contract", "-fno-math-errno", "math-errno", "-fno-trapping-math",
      "trapping-math",     nullptr};
  return flags;
}
