#include "plugins/nvrtc/locate.hpp"

#include "plugins/common/cuda_plan.hpp"
#include "util/files.hpp"

namespace hawk::plugin::nvrtc {
namespace {

#ifdef __aarch64__
constexpr const char* system_libraries = "/usr/lib/aarch64-linux-gnu";
#else
constexpr const char* system_libraries = "/usr/lib/x86_64-linux-gnu";
#endif

// Returns the folder's libnvrtc of the first of these versions that it has, or "".
std::string library_in(const std::string& folder, const Strings& versions) {
  if (!status_of(folder)) return {};
  for (const auto& version : versions) {
    auto path = folder + "/libnvrtc.so";
    if (!version.empty()) path.append(".").append(version);
    if (status_of(path) && !holds(path, "/stubs/")) return real_path(path);
  }
  return {};
}

// pip's wheels have a folder for each CUDA version since 13, and had one for each package before.
std::string library_in_packages(const std::string& site_packages, const Strings& versions) {
  if (!status_of(site_packages + "/nvidia")) return {};
  for (const auto* package : {"cu15", "cu14", "cu13", "cuda_nvrtc"}) {
    auto path = library_in(site_packages + "/nvidia/" + package + "/lib", versions);
    if (!path.empty()) return path;
  }
  return {};
}

// `place` may be a library folder, a toolkit, a site-packages folder, or a Python or conda
// environment.
std::string library_under(const std::string& place, const Strings& versions) {
  for (const auto* folder : {"", "/lib64", "/lib"}) {
    if (auto path = library_in(place + folder, versions); !path.empty()) return path;
  }
  if (auto path = library_in_packages(place, versions); !path.empty()) return path;
  for (const auto& name : list_folder(place + "/lib")) {
    if (!name.starts_with("python3")) continue;
    auto path = library_in_packages(join({place, "lib", name, "site-packages"}, "/"), versions);
    if (!path.empty()) return path;
  }
  return {};
}

Strings usual_places(const Host& host) {
  Strings places;
  // If hawk was installed from a wheel, this plugin's path shows the Python environment, even one
  // that was never activated.
  const auto own = helper_path("");
  if (const auto at = own.rfind("/hawk/_home/"); at != own.npos)
    places.push_back(own.substr(0, at));
  for (const auto* name :
       {"VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH"}) {
    for (const auto& place : split(host.variable(name), ":")) add_unique(places, place);
  }
  if (const auto nvcc = host.find_program("nvcc"); !nvcc.empty()) {
    add_unique(places, parent_of(parent_of(real_path(nvcc))));
  }
  if (const auto python = host.find_program("python3"); !python.empty()) {
    add_unique(places, parent_of(parent_of(python)));
  }
  if (const auto home = host.variable("HOME"); !home.empty()) places.push_back(home + "/.local");
  for (const auto* place : {"/usr/local/cuda", "/opt/cuda", system_libraries, "/usr/lib64"}) {
    add_unique(places, place);
  }
  return places;
}

// The major version of the CUDA headers in a folder, or nothing if there are none.
std::string major_of_headers(const std::string& folder) {
  const auto version =
      number_after(read_start(folder + "/cuda_runtime_api.h"), "#define CUDART_VERSION");
  return version ? std::to_string(version / 1000) : "";
}

}  // namespace

std::string find_library(const Host& host) {
  const Strings all = {"15", "14", "13", "12", "11.2", ""};
  Strings suitable = all;
  std::erase_if(suitable, [&](const auto& version) { return !cuda::suits_driver(host, version); });
  // A library with no version in its name may be of any.
  if (suitable != all) suitable.pop_back();
  const auto search = [&](const Strings& places) {
    for (const auto& versions : {suitable, all}) {
      for (const auto& place : places) {
        if (auto path = library_under(place, versions); !path.empty()) return path;
      }
    }
    return std::string();
  };
  if (const auto named = host.text("nvrtc.path"); !named.empty()) {
    const auto status = status_of(named);
    auto path = status && S_ISREG(status->st_mode) ? real_path(named) : search({named});
    if (!path.empty()) return path;
    throw SettingError("nvrtc.path",
                       "there is no libnvrtc at " + quote(named) + "; correct or unset it",
                       ErrorKind::toolchain);
  }
  const auto places = usual_places(host);
  if (auto path = search(places); !path.empty()) return path;
  throw Error(ErrorKind::toolchain,
              "libnvrtc is in none of " + join(places, ", ") +
                  "; pip install nvidia-cuda-nvrtc (for CUDA 12, nvidia-cuda-nvrtc-cu12), or set "
                  "nvrtc.path");
}

Strings library_folders(const std::string& library) {
  const auto lib = parent_of(library), packages = parent_of(parent_of(lib));
  if (name_of(parent_of(lib)) != "cuda_nvrtc") return {lib};
  return {packages + "/nvjitlink/lib", packages + "/cuda_runtime/lib"};
}

Installation find_installation(const std::string& library, const std::string& version) {
  const auto lib = parent_of(library), major = version.substr(0, version.find('.'));
  Installation found{parent_of(lib), lib + "/libnvrtc-builtins.so." + version, {}, {}};
  Strings folders = {"include", "include/cccl"};
  if (name_of(found.root) == "cuda_nvrtc") {
    found.root = parent_of(found.root);
    folders = {"cuda_runtime/include", "cuda_nvcc/include", "cuda_cccl/include"};
  } else if (lib == system_libraries) {
    found.root = "/usr";
  }
  const auto headers = absolute_path(folders.front(), found.root);
  const auto their_major = major_of_headers(headers);
  if (their_major != major) {
    found.header_trouble = (their_major.empty() ? "there are no CUDA headers in " + quote(headers)
                                                : "the headers in " + quote(headers) +
                                                      " are CUDA " + their_major + "'s") +
                           ", and NVRTC " + version + " needs its own";
    return found;
  }
  for (const auto& folder : folders) {
    const auto path = absolute_path(folder, found.root);
    if (status_of(path)) found.include_dirs.push_back(path);
  }
  return found;
}

}  // namespace hawk::plugin::nvrtc
