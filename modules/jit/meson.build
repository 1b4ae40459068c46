module = {
  'sources': files('jit.cpp'),
  'uses': [module_deps['tune']],
}
