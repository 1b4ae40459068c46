gpu_lib = static_library(
  'hawk-gpu',
  files(
    'amd_arch.cpp',
    'amd_metadata.cpp',
    'arch_list.cpp',
    'cuda_arch.cpp',
    'elf.cpp',
    'fatbin.cpp',
    'kernels.cpp',
    'offload_bundle.cpp',
    'ptx.cpp',
  ),
  dependencies: [util_dep, json_dep],
  gnu_symbol_visibility: 'inlineshidden',
)
gpu_dep = declare_dependency(link_with: gpu_lib, dependencies: util_dep)
