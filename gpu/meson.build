# What plugins need.
gpu_lib = static_library(
  'hawk-gpu',
  files(
    'amd_arch.cpp',
    'amd_metadata.cpp',
    'arch_list.cpp',
    'cuda_arch.cpp',
    'cuda_arch_list.cpp',
    'elf.cpp',
    'fatbin.cpp',
    'kernels.cpp',
    'linked_cubin.cpp',
    'offload_bundle.cpp',
    'products.cpp',
    'ptx.cpp',
  ),
  include_directories: headers['gpu'],
  dependencies: [util_dep, json_dep, compression_deps],
  gnu_symbol_visibility: 'inlineshidden',
)
gpu_dep = declare_dependency(link_with: gpu_lib, include_directories: headers['gpu'], dependencies: util_dep)

# Reading anybody's binaries, and telling where they run.
gpu_reader_lib = static_library(
  'hawk-gpu-reader',
  files(
    'read/archive.cpp',
    'read/clang.cpp',
    'read/code_object.cpp',
    'read/contents.cpp',
    'read/cubin.cpp',
    'read/decompress.cpp',
    'read/interface.cpp',
    'read/nvidia.cpp',
    'read/scan.cpp',
    'read/zip.cpp',
    'run/devices.cpp',
    'run/driver.cpp',
    'run/judge.cpp',
    'run/occupancy.cpp',
    'run/rules.cpp',
  ),
  dependencies: [gpu_dep, compression_deps],
)
gpu_reader_dep = declare_dependency(link_with: gpu_reader_lib, dependencies: gpu_dep)
