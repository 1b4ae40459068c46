module = {
  'sources': files(
    'call_runner.cpp',
    'command_runner.cpp',
    'constraint.cpp',
    'job.cpp',
    'module.cpp',
    'report.cpp',
    'runner.cpp',
    'search.cpp',
    'space.cpp',
    'tuner.cpp',
    'tuning_run.cpp',
    'tuning_store.cpp',
    'upgrade.cpp',
    'workload.cpp',
  ),
  'uses': [module_deps['kernel'], module_deps['runtime']],
}
