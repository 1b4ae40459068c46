# Helpers, linked into the core and into each plugin.
util_lib = static_library(
  'hawk-util',
  files(
    'control_groups.cpp',
    'cpu_features.cpp',
    'files.cpp',
    'machine.cpp',
    'parallel.cpp',
    'sha256.cpp',
    'text.cpp',
  ),
  include_directories: [project_include, hawk_include],
  dependencies: crypto_dep,
  gnu_symbol_visibility: 'inlineshidden',
)
util_dep = declare_dependency(
  link_with: util_lib,
  include_directories: [project_include, hawk_include],
  dependencies: crypto_dep.partial_dependency(compile_args: true),
)
