module = {
  'sources': files(
    'address.cpp',
    'admin.cpp',
    'archive.cpp',
    'connection.cpp',
    'folder.cpp',
    'leases.cpp',
    'module.cpp',
    'redis.cpp',
    'seal.cpp',
    'shards.cpp',
    'socket.cpp',
    'status.cpp',
    'tier.cpp',
  ),
  'uses': [module_deps['cache_admin'], compression_deps, library_deps['hiredis']],
}
