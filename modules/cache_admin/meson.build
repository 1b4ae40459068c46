module = {
  'sources': files('cache_admin.cpp'),
  'uses': [module_deps['pch']],
}
