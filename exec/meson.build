exec_lib = static_library(
  'hawk-exec',
  files(
    'coprocess.cpp',
    'executor.cpp',
    'installation.cpp',
    'jobserver.cpp',
    'outputs.cpp',
    'pipes.cpp',
    'process.cpp',
    'spawn.cpp',
    'twins.cpp',
    'watch.cpp',
    'work_dir.cpp',
  ),
  cpp_args: [
    '-DHAWK_HOME_FROM_BINDIR="@0@"'.format(relative['bindir']['libdir'] / 'hawk'),
    '-DHAWK_BINDIR_FROM_HOME="@0@"'.format('..' / relative['libdir']['bindir']),
  ],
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
mirror_sources = files('watcher/hook.c', 'watcher/mirror.c', 'watcher/mirror_hooks.c')
