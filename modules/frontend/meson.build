module = {
  'sources': files(
    'frontend.cpp',
    'routing.cpp',
  ),
  'uses': [module_deps['fastpath'], module_deps['jit'], module_deps['queries']],
}
