module = {
  'sources': files(
    'admin.cpp',
    'channels.cpp',
    'cluster.cpp',
    'file_index.cpp',
    'health.cpp',
    'job_runner.cpp',
    'manifest.cpp',
    'mirror.cpp',
    'module.cpp',
    'pool.cpp',
    'protocol.cpp',
    'results.cpp',
    'slots.cpp',
    'worker.cpp',
  ),
}
