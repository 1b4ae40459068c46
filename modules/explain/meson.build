module = {
  'sources': files('explain.cpp'),
}
