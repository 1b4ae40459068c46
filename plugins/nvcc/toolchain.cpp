#include "plugins/nvcc/toolchain.hpp"

#include "plugins/common/cuda_packages.hpp"
#include "plugins/common/cuda_plan.hpp"
#include "plugins/common/host_compiler.hpp"
#include "plugins/nvcc/command.hpp"
#include "util/files.hpp"

namespace hawk::plugin::nvcc {
namespace {

Strings usual_nvccs(const Host& host) {
  Strings names = {"nvcc"};
  for (const auto& toolkit : Strings{host.variable("CUDA_HOME"), host.variable("CUDA_PATH"),
                                     "/usr/local/cuda", "/opt/cuda"}) {
    if (!toolkit.empty()) add_unique(names, toolkit + "/bin/nvcc");
  }
  return names;
}

std::string find_nvcc(const Host& host) {
  const auto named = host.text("nvcc.path");
  const auto names = named.empty() ? usual_nvccs(host) : Strings{named};
  for (const auto& name : names) {
    const auto path = host.find_program(name);
    if (path.empty()) continue;
    // Resolve links, because nvcc looks for its toolkit beside the path that it was started by.
    const auto real = real_path(path);
    return name_of(real) == "nvcc" ? real : path;
  }
  if (!named.empty()) refuse_missing_program("nvcc.path", named);
  throw Error(ErrorKind::toolchain, "nvcc is not on PATH, nor at " +
                                        join({names.begin() + 1, names.end()}, " or ") +
                                        "; install the CUDA Toolkit or set nvcc.path");
}

// What nvcc would do for a source. That shows where the toolkit is, even behind a wrapper script.
class DryRun {
 public:
  DryRun(const Host& host, const std::string& nvcc, const Strings& flags) {
    Strings argv = {nvcc, "--dryrun"};
    argv += flags;
    lines_ = split(
        host.ask(argv += {"-cubin", "none.cu"}, no_hidden_flags(), HAWK_RUN_IGNORE_STATUS), "\n");
  }

  bool says(std::string_view text) const { return holds(join(lines_, "\n"), text); }

  // Reads a variable from the dry run's lines of the form "#$ NAME=value".
  std::string variable(const std::string& name) const {
    const auto start = "#$ " + name + "=";
    for (const auto& line : lines_) {
      if (line.starts_with(start)) return line.substr(start.size());
    }
    return {};
  }

  // The program of the first step, which preprocesses. nvcc may quote a part of its path.
  std::string preprocessor() const {
    for (const auto& line : lines_) {
      if (!line.starts_with("#$ ") || !holds(line, " -E ")) continue;
      if (const auto words = split_words(line.substr(3))) return words->front();
    }
    return {};
  }

 private:
  Strings lines_;
};

// nvcc compiles with a C driver such as gcc-11, and links with g++. hawk gives it one for both.
std::string with_cxx_driver(const Host& host, const std::string& compiler) {
  for (const auto& path : {compiler, real_path(compiler)}) {
    if (!holds(name_of(path), "gcc")) continue;
    auto driver =
        host.find_program(parent_of(path) + "/" + replace_all(name_of(path), "gcc", "g++"));
    if (!driver.empty()) return driver;
  }
  return compiler;
}

// Returns the host compiler that a wrapper script names, or else one in the folders that nvcc puts
// before PATH. Distributions keep a version there that the toolkit supports. Returns "" if there is
// none.
std::string own_host_compiler(const Host& host, const std::string& nvcc) {
  // With no -ccbin nvcc would run gcc, and whatever runs enters the key.
  const DryRun dry_run(host, nvcc, {"-ccbin", "g++"});
  if (dry_run.says("redefinition for option 'compiler-bindir'")) {
    const auto path = host.find_program(DryRun(host, nvcc, {}).preprocessor());
    if (!path.empty()) return with_cxx_driver(host, path);
  }
  auto search_path = dry_run.variable("PATH");
  if (const auto users = host.variable("PATH"); search_path.ends_with(users)) {
    search_path.resize(search_path.size() - users.size());
  }
  for (const auto& given : split(search_path, ":")) {
    const auto folder = real_path(given);
    if (folder.empty()) continue;
    if (auto path = host.find_program(folder + "/g++"); !path.empty()) return path;
    if (auto path = host.find_program(folder + "/gcc"); !path.empty())
      return with_cxx_driver(host, path);
  }
  return {};
}

std::string find_host_compiler(const Host& host, const std::string& nvcc) {
  const auto named = host.text("nvcc.host_compiler");
  auto name = named.empty() ? host_compiler_from_environment(host) : named;
  if (name.empty()) name = own_host_compiler(host, nvcc);
  if (name.empty()) name = "g++";
  for (const auto& candidate : {name, name + "/g++"}) {
    if (auto path = host.find_program(candidate); !path.empty()) return path;
  }
  if (!named.empty()) refuse_missing_program("nvcc.host_compiler", named);
  throw Error(ErrorKind::toolchain, "nvcc needs a host compiler, and there is no " + quote(name) +
                                        "; install g++ or set nvcc.host_compiler");
}

Strings list_archs(const Host& host, const std::string& nvcc, const std::string& version) {
  std::set<int> capabilities;
  for (const auto& name : split(host.ask({nvcc, "--list-gpu-code"}, no_hidden_flags()), " \n")) {
    if (const auto arch = gpu::CudaArch::from_name(name)) capabilities.insert(arch->capability);
  }
  return cuda::archs_with_variants(capabilities, cuda::version_number(version));
}

}  // namespace

void find_toolchain(const Host& host) {
  const auto nvcc = find_nvcc(host), host_compiler = find_host_compiler(host, nvcc);
  const auto version = word_after(host.ask({nvcc, "--version"}, no_hidden_flags()), ", V");
  const auto gcc = identify_host_compiler(host, host_compiler);
  Found found{"nvcc " + version + " with " + gcc.version, list_archs(host, nvcc, version),
              gcc.files};

  const DryRun dry_run(host, nvcc,
                       {"-ccbin", is_shell_safe(host_compiler) ? host_compiler : "g++"});
  auto bin = real_path(dry_run.variable("_HERE_"));
  if (bin.empty()) bin = parent_of(nvcc);
  found.files.push_back(nvcc);
  for (const auto& file :
       {bin + "/nvcc.profile", bin + "/ptxas", bin + "/fatbinary", bin + "/nvlink",
        bin + "/cudafe++", real_path(dry_run.variable("CICC_PATH")) + "/cicc"}) {
    if (status_of(file)) found.files.push_back(file);
  }
  found.roots = {parent_of(bin), gcc.root};
  found.notes = {nvcc, host_compiler, parent_of(bin)};
  host.set_toolchain(found);
  // An nvcc that is neither named nor on PATH ranks last. So a user who has been building with
  // NVRTC keeps it, along with their flags, cache and tuning results.
  if (host.text("nvcc.path").empty() && host.find_program("nvcc").empty()) host.rank_last();
  if (host.text("nvcc.path").empty() && !cuda::suits_driver(host, version)) host.rank_last();
}

std::string nvcc_path(const Host& host) {
  return host.notes().at(0);
}

std::string host_compiler_path(const Host& host) {
  return host.notes().at(1);
}

std::string toolkit_path(const Host& host) {
  return host.notes().at(2);
}

Strings library_folders(const Host& host) {
#ifdef __aarch64__
  const Strings names = {"lib64", "lib", "targets/sbsa-linux/lib", "../aarch64-linux-gnu"};
#else
  const Strings names = {"lib64", "lib", "targets/x86_64-linux/lib", "../x86_64-linux-gnu"};
#endif
  Strings folders;
  for (const auto& name : names) folders.push_back(toolkit_path(host) + "/" + name);
  return folders;
}

}  // namespace hawk::plugin::nvcc
