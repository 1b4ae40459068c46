module = {
  'sources': files('checks.cpp', 'complaints.cpp'),
  'uses': [gpu_reader_dep],
}
