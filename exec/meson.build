exec_lib = static_library(
  'hawk-exec',
  files(
    'executor.cpp',
    'installation.cpp',
    'jobserver.cpp',
    'process.cpp',
    'spawn.cpp',
    'twins.cpp',
    'watch.cpp',
    'work_dir.cpp',
  ),
  cpp_args: '-DHAWK_HOME_FROM_BINDIR="@0@"'.format(relative['bindir']['libdir'] / 'hawk'),
  include_directories: headers['exec'],
  dependencies: [util_dep, threads_dep, dl_dep],
)
exec_dep = declare_dependency(link_with: exec_lib, include_directories: headers['exec'], dependencies: util_dep)

watcher_sources = files(
  'watcher/hook.c',
  'watcher/hooks_glob.c',
  'watcher/hooks_look.c',
  'watcher/hooks_open.c',
  'watcher/hooks_run.c',
  'watcher/hooks_syscall.c',
  'watcher/hooks_unseen.c',
  'watcher/loader.c',
  'watcher/log.c',
  'watcher/report.c',
)
