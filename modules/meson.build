modules_include = include_directories('bundle/include', 'inspect/include')
modules_lib = static_library(
  'hawk-modules',
  files('bundle/bundle.cpp', 'bundle/entry_json.cpp', 'inspect/inspect.cpp'),
  include_directories: modules_include,
  dependencies: [config_dep, gpu_reader_dep, json_dep],
)
# Nothing refers to these, which add themselves to the core.
settings_lib = static_library(
  'hawk-module-settings',
  files('checks/checks.cpp'),
  dependencies: [core_internal_dep, gpu_reader_dep],
)

# Everything that a program which uses hawk needs.
hawk_dep = declare_dependency(
  link_with: modules_lib,
  link_whole: settings_lib,
  include_directories: modules_include,
  dependencies: config_dep,
)
