module = {
  'sources': files(
    'cache_admin.cpp',
    'verify.cpp',
  ),
  'uses': [module_deps['pch']],
}
