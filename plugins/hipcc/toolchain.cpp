#include "plugins/hipcc/toolchain.hpp"

#include "plugins/common/host_compiler.hpp"
#include "util/files.hpp"

namespace hawk::plugin::hipcc {
namespace {

std::string find_driver(const Host& host) {
  if (auto path = installed_driver(host); !path.empty()) return path;
  const auto named = host.text("hipcc.path");
  if (!named.empty()) refuse_missing_program("hipcc.path", named);
  throw Error(ErrorKind::toolchain,
              "hipcc is not on PATH; install it (apt install hipcc, or ROCm) or set hipcc.path");
}

// What a dry run shows: the programs that would run, and the device libraries' folder.
struct DryRun {
  Strings programs;
  std::string device_libraries;
  std::string messages;  // These are the lines of the output that are not commands.
};

DryRun read_dry_run(const Host& host, const std::string& output) {
  DryRun run;
  for (const auto& line : split(output, "\n")) {
    if (!line.starts_with(" \"")) {
      run.messages += line + "\n";
      continue;
    }
    const auto words = split_words(line).value_or(Strings{""});
    if (const auto path = host.find_program(words.front()); !path.empty())
      add_unique(run.programs, path);
    for (const auto& word : words) {
      if (holds(word, "/oclc_isa_version_")) run.device_libraries = parent_of(word);
    }
  }
  return run;
}

Strings list_archs(const Host& host, const std::string& clang,
                   const std::string& device_libraries) {
  const auto libraries = list_folder(device_libraries);
  Strings archs;
  for (const auto& word :
       split(host.ask({clang, "--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"}),
             " \t\n")) {
    if (word.starts_with("gfx") &&
        contains(libraries, "oclc_isa_version_" + word.substr(3) + ".bc")) {
      archs.push_back(word);
    }
  }
  return archs;
}

}  // namespace

void find_toolchain(const Host& host) {
  const auto driver = find_driver(host);
  // Any arch will do. With none, hipcc would look for a GPU.
  Strings argv = {driver, "-###", "--offload-arch=gfx900", "-c", "-x", "hip", "/dev/null"};
  for (const auto& flag : host.list("hipcc.flags")) {
    const bool locates = flag.starts_with("--rocm-") || flag.starts_with("--hip-");
    if (locates && (is_bare_clang(driver) || is_shell_safe(flag))) argv.push_back(flag);
  }
  const auto output = host.ask(argv, amd_platform(), HAWK_RUN_IGNORE_STATUS);
  auto [programs, device_libraries, messages] = read_dry_run(host, output);
  if (programs.empty() || device_libraries.empty()) {
    throw Error(ErrorKind::toolchain,
                quote(driver) +
                    " finds no clang or no ROCm device libraries; install them (apt install " +
                    "rocm-device-libs), or give --hip-device-lib-path=ABSOLUTE in hipcc.flags",
                messages);
  }
  const auto clang = programs.front();
  programs.push_back(driver);
  const auto version = word_after(output, "clang version ");
  host.set_toolchain(
      {(is_bare_clang(driver) ? "clang " : "hipcc with clang ") + version,
       list_archs(host, clang, device_libraries),
       programs,
       {parent_of(parent_of(real_path(driver))), parent_of(parent_of(real_path(clang)))},
       {driver, clang}});
}

std::string driver_path(const Host& host) {
  return host.notes().at(0);
}

std::string clang_path(const Host& host) {
  return host.notes().at(1);
}

bool is_bare_clang(const std::string& driver) {
  return holds(name_of(driver), "clang");
}

std::string installed_driver(const Host& host) {
  const auto named = host.text("hipcc.path");
  const Strings usual = {"hipcc", host.variable("HIP_PATH") + "/bin/hipcc",
                         host.variable("ROCM_PATH") + "/bin/hipcc", "/opt/rocm/bin/hipcc"};
  for (const auto& name : named.empty() ? usual : Strings{named}) {
    // With a variable unset, the name is /bin/hipcc, which PATH may leave out on purpose.
    if (name == "/bin/hipcc" && named.empty()) continue;
    if (auto path = host.find_program(name); !path.empty()) return path;
  }
  return {};
}

}  // namespace hawk::plugin::hipcc
