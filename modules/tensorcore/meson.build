tiles_lib = static_library(
  'hawk-tensorcore-tiles',
  files('tiles.cpp'),
  # A fused multiply-add would round differently from the code as it is written.
  cpp_args: '-ffp-contract=off',
  include_directories: modules_include,
  dependencies: [util_dep, library_deps['libhwy']],
  override_options: ['unity=off'],
)
tensorcore_lib = static_library(
  'hawk-tensorcore',
  files(
    'block.cpp',
    'characterize.cpp',
    'compare.cpp',
    'formats.cpp',
    'fragments.cpp',
    'gpu.cpp',
    'instructions.cpp',
    'lines.cpp',
    'matmul.cpp',
    'npy.cpp',
    'probes.cpp',
    'profile_file.cpp',
    'profiles.cpp',
    'reference.cpp',
    'tensors.cpp',
    'verify.cpp',
  ),
  link_with: [tiles_lib, modules_lib],
  include_directories: modules_include,
  dependencies: [config_dep, core_internal_dep, gpu_reader_dep],
  override_options: ['unity_size=16'],
)
