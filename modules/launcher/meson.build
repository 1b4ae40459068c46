module = {
  'sources': files(
    'command.cpp',
    'command_action.cpp',
    'compilers.cpp',
    'conditions.cpp',
    'events.cpp',
    'interposing.cpp',
    'launcher.cpp',
    'module.cpp',
    'run_inputs.cpp',
    'run_outputs.cpp',
    'runner.cpp',
    'shortcut.cpp',
    'steps.cpp',
    'stored_run.cpp',
  ),
  'uses': [module_deps['explain'], module_deps['fastpath'], library_deps['libzstd']],
}
