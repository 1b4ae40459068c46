remote_lib = static_library(
  'hawk-remote',
  files(
    'address.cpp',
    'archive.cpp',
    'connection.cpp',
    'folder.cpp',
    'leases.cpp',
    'redis.cpp',
    'seal.cpp',
    'shards.cpp',
    'socket.cpp',
    'status.cpp',
    'tier.cpp',
    'upkeep.cpp',
  ),
  dependencies: [core_internal_dep, compression_deps, library_deps['hiredis']],
)
