module = {
  'sources': files('checks.cpp'),
  'uses': [gpu_reader_dep],
}
