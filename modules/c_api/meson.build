c_api_include = include_directories('include')
c_api_lib = static_library(
  'hawk-c-api',
  files('functions.cpp', 'input.cpp', 'output.cpp'),
  include_directories: [c_api_include, modules_include],
  dependencies: [config_dep, util_dep],
)
c_api_dep = declare_dependency(link_with: c_api_lib, include_directories: c_api_include)
