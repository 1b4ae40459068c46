database_lib = static_library(
  'hawk-database',
  files(
    'changes.cpp',
    'file_lock.cpp',
    'location.cpp',
    'page.cpp',
    'rebuild.cpp',
    'store.cpp',
    'store_folder.cpp',
    'transaction.cpp',
    'tree.cpp',
    'usage.cpp',
  ),
  include_directories: headers['database'],
  dependencies: [exec_dep, threads_dep, library_deps['lmdb']],
)
database_dep = declare_dependency(link_with: database_lib, include_directories: headers['database'])
