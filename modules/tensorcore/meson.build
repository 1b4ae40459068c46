tiles_lib = static_library(
  'hawk-tensorcore-tiles',
  files('tiles.cpp'),
  # A fused multiply-add would round differently from the code as it is written.
  cpp_args: '-ffp-contract=off',
  include_directories: ['include', headers['modules/tensorcore']],
  dependencies: [util_dep, library_deps['libhwy']],
  override_options: ['unity=off'],
)
module = {
  'sources': files(
    'block.cpp',
    'characterize.cpp',
    'compare.cpp',
    'formats.cpp',
    'fragments.cpp',
    'gpu.cpp',
    'instructions.cpp',
    'lines.cpp',
    'matmul.cpp',
    'module.cpp',
    'npy.cpp',
    'probes.cpp',
    'profile_file.cpp',
    'profiles.cpp',
    'reference.cpp',
    'tensors.cpp',
    'verify.cpp',
  ),
  'uses': [module_deps['runtime'], config_dep],
  'link_with': tiles_lib,
}
