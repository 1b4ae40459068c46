module = {
  'sources': files('module.cpp'),
  'uses': [module_deps['kernel']],
}
