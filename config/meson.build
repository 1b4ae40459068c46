config_include = include_directories('include')
config_lib = static_library(
  'hawk-config',
  files('find.cpp', 'read.cpp', 'template.cpp', 'text.cpp'),
  include_directories: [config_include, headers['config']],
  dependencies: [ext_dep, library_deps['tomlplusplus'], fmt_dep],
)
config_dep = declare_dependency(include_directories: [config_include, headers['config'], hawk_include])
