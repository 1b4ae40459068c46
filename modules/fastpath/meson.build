module = {
  'sources': files(
    'artifact_fields.cpp',
    'conditions.cpp',
    'fast_path.cpp',
    'recent.cpp',
    'request_key.cpp',
    'self_check.cpp',
  ),
}
