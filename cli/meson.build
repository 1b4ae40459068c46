hawk_exe = executable(
  'hawk',
  files(
    'build.cpp',
    'build_step.cpp',
    'cache.cpp',
    'depfile.cpp',
    'doctor.cpp',
    'embed.cpp',
    'events.cpp',
    'help.cpp',
    'inspect.cpp',
    'interpose.cpp',
    'kernels.cpp',
    'launch.cpp',
    'main.cpp',
    'options.cpp',
    'report.cpp',
    'requests.cpp',
    'setup_commands.cpp',
    'sim.cpp',
    'sim_black_box.cpp',
    'terminal.cpp',
    'trace.cpp',
    'tune.cpp',
    'worker.cpp',
  ),
  include_directories: headers['cli'],
  dependencies: [
    hawk_dep,
    util_dep,
    config_dep,
    module_deps['bundle'],
    module_deps['cluster'],
    module_deps['frontend'],
    module_deps['launcher'],
    module_deps['remote'],
    module_deps['tensorcore'],
    module_deps['tune'],
    library_deps['CLI11'],
    fmt_dep,
  ],
  link_args: lean_link_args,
  link_depends: home_files,
  install: true,
  install_dir: wheel ? home_dir / 'cli' : get_option('bindir'),
)

# Some builds take a compiler only as one program. A wheel has scripts of these names.
foreach compiler : wheel ? [] : ['cc', 'c++', 'hipcc', 'nvcc']
  custom_target(
    'hawk-' + compiler,
    output: 'hawk-' + compiler,
    command: ['ln', '-sf', 'hawk', '@OUTPUT@'],
    depends: hawk_exe,
    build_by_default: true,
  )
  install_symlink('hawk-' + compiler, pointing_to: 'hawk', install_dir: get_option('bindir'))
endforeach
