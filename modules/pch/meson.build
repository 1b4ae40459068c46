module = {
  'sources': files('module.cpp', 'pch_cache.cpp', 'prepared_files.cpp'),
}
