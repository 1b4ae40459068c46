# Debian's hiredis.pc names a folder above the one that holds the static library.
hiredis_dep = dependency('hiredis', include_type: 'system')
hiredis_folder = hiredis_dep.get_variable('libdir') / host_machine.cpu_family() + '-linux-gnu'
hiredis_static = cpp.find_library('hiredis', dirs: hiredis_folder, static: true, required: false)
if hiredis_static.found()
  hiredis_dep = [hiredis_dep.partial_dependency(includes: true), hiredis_static]
endif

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
  dependencies: [core_internal_dep, compression_deps, hiredis_dep],
)
