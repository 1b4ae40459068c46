module = {
  'sources': files('inspect.cpp'),
  'uses': [gpu_reader_dep],
}
