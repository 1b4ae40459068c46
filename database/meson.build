database_lib = static_library(
  'hawk-database',
  files('file_lock.cpp', 'location.cpp', 'store.cpp', 'store_folder.cpp'),
  include_directories: headers['database'],
  dependencies: [exec_dep, threads_dep, library_deps['lmdb']],
)
database_dep = declare_dependency(link_with: database_lib, include_directories: headers['database'])
