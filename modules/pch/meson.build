module = {
  'sources': files('pch_cache.cpp', 'prepared_files.cpp'),
}
