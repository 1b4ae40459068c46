module = {
  'sources': files('cache_admin.cpp', 'values.cpp'),
  'uses': [module_deps['pch']],
}
