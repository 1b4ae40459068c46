module = {
  'sources': files(
    'functions.cpp',
    'input.cpp',
    'output.cpp',
  ),
  'uses': [module_deps['batch'], module_deps['cache_admin'], module_deps['runtime'], config_dep],
}
