module = {
  'sources': files('implied_settings.cpp', 'module.cpp'),
}
