#include "plugins/nvcc/toolchain.hpp"

#include "plugins/common/cuda_plan.hpp"
#include "plugins/common/host_compiler.hpp"
#include "plugins/nvcc/command.hpp"
#include "util/files.hpp"

namespace hawk::plugin::nvcc {
namespace {

std::string find_nvcc(const Host& host) {
  const auto named = host.text("nvcc.path");
  const auto path = host.find_program(named.empty() ? "nvcc" : named);
  if (path.empty() && !named.empty()) refuse_missing_program("nvcc.path", named);
  if (path.empty()) {
    throw Error(ErrorKind::toolchain,
                "nvcc is not on PATH; install the CUDA Toolkit or set nvcc.path");
  }
  // It looks for its toolkit beside the path that it was started by.
  const auto real = real_path(path);
  return name_of(real) == "nvcc" ? real : path;
}

std::string find_host_compiler(const Host& host) {
  const auto named = host.text("nvcc.host_compiler");
  auto name = named.empty() ? host_compiler_from_environment(host) : named;
  if (name.empty()) name = "g++";
  for (const auto& candidate : {name, name + "/g++"}) {
    if (auto path = host.find_program(candidate); !path.empty()) return path;
  }
  if (!named.empty()) refuse_missing_program("nvcc.host_compiler", named);
  throw Error(ErrorKind::toolchain, "nvcc needs a host compiler, and there is no " + quote(name) +
                                        "; install g++ or set nvcc.host_compiler");
}

// From the "#$ NAME=value" lines of a dry run.
std::string folder_named(const std::string& dry_run, const std::string& name) {
  const auto start = "#$ " + name + "=";
  for (const auto& line : split(dry_run, "\n")) {
    if (line.starts_with(start)) return real_path(line.substr(start.size()));
  }
  return {};
}

int version_number(const std::string& version) {
  const auto parts = split(version + ".0.0", ".");
  const auto number = [&](int i) {
    return static_cast<int>(std::strtol(parts[i].c_str(), nullptr, 10));
  };
  return (number(0) * 10) + number(1);
}

Strings list_archs(const Host& host, const std::string& nvcc, const std::string& version) {
  std::set<int> capabilities;
  for (const auto& name : split(host.ask({nvcc, "--list-gpu-code"}, no_hidden_flags()), " \n")) {
    if (const auto arch = gpu::CudaArch::from_name(name)) capabilities.insert(arch->capability);
  }
  return cuda::archs_with_variants(capabilities, version_number(version));
}

}  // namespace

void find_toolchain(const Host& host) {
  const auto nvcc = find_nvcc(host), host_compiler = find_host_compiler(host);
  const auto version = word_after(host.ask({nvcc, "--version"}, no_hidden_flags()), ", V");
  const auto gcc = identify_host_compiler(host, host_compiler);
  Found found{"nvcc " + version + " with " + gcc.version, list_archs(host, nvcc, version),
              gcc.files};

  // A dry run shows where the toolkit is, even behind a wrapper script.
  const auto plain_compiler = is_shell_safe(host_compiler) ? host_compiler : "g++";
  const auto dry_run = host.ask({nvcc, "--dryrun", "-ccbin", plain_compiler, "-cubin", "none.cu"},
                                no_hidden_flags(), HAWK_RUN_IGNORE_STATUS);
  auto bin = folder_named(dry_run, "_HERE_");
  if (bin.empty()) bin = parent_of(nvcc);
  found.files.push_back(nvcc);
  for (const auto& file :
       {bin + "/nvcc.profile", bin + "/ptxas", bin + "/fatbinary", bin + "/nvlink",
        bin + "/cudafe++", folder_named(dry_run, "CICC_PATH") + "/cicc"}) {
    if (status_of(file)) found.files.push_back(file);
  }
  found.roots = {parent_of(bin), gcc.root};
  found.notes = {nvcc, host_compiler, parent_of(bin)};
  host.set_toolchain(found);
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

int cuda_version(const Host& host) {
  return version_number(word_after(host.version(), "nvcc "));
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
