module = {
  'sources': files('explain.cpp', 'other_machines.cpp'),
}
