modules_include = include_directories('bundle/include')
modules_lib = static_library(
  'hawk-modules',
  files('bundle/bundle.cpp', 'bundle/entry_json.cpp'),
  include_directories: modules_include,
  dependencies: [config_dep, util_dep, json_dep],
)

# Everything that a program which uses hawk needs.
hawk_dep = declare_dependency(
  link_with: modules_lib,
  include_directories: modules_include,
  dependencies: config_dep,
)
