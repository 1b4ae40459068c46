hawk_exe = executable(
  'hawk',
  files(
    'build.cpp',
    'cache.cpp',
    'doctor.cpp',
    'inspect.cpp',
    'kernels.cpp',
    'main.cpp',
    'options.cpp',
    'report.cpp',
    'requests.cpp',
    'routing.cpp',
    'setup_commands.cpp',
    'terminal.cpp',
  ),
  dependencies: [hawk_dep, util_dep, cli11_dep, fmt_dep, json_dep],
  link_args: lean_link_args,
)
