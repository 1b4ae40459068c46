config_include = include_directories('include')
config_lib = static_library(
  'hawk-config',
  files('find.cpp', 'read.cpp', 'template.cpp', 'text.cpp'),
  include_directories: config_include,
  dependencies: [core_dep, util_dep, library_deps['tomlplusplus'], fmt_dep],
)
config_dep = declare_dependency(
  link_with: config_lib,
  include_directories: config_include,
  dependencies: core_dep,
)
