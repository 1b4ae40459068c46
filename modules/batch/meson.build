module = {
  'sources': files('batch.cpp'),
}
