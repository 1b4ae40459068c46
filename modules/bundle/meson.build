module = {
  'sources': files(
    'entry_json.cpp',
    'module.cpp',
    'prebuilt.cpp',
    'provenance.cpp',
    'read.cpp',
    'write.cpp',
  ),
  'uses': [gpu_reader_dep, json_dep],
}
