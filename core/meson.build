core_include = include_directories('.', 'src')

# Preloaded into compilers, which are not built with sanitizers.
watcher = shared_module(
  'hawk-watch',
  files('watch/hooks.c', 'watch/report.c'),
  name_prefix: '',
  c_args: ['-fno-builtin-fopen', '-U_FORTIFY_SOURCE', '-U_FILE_OFFSET_BITS'],
  dependencies: dl_dep,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'unity=off'],
  install: true,
  install_dir: home_dir / 'core',
)

core_lib = static_library(
  'hawk-core',
  files(
    'src/build/choose.cpp',
    'src/build/entries.cpp',
    'src/build/execute.cpp',
    'src/build/explain.cpp',
    'src/build/job.cpp',
    'src/build/pipeline.cpp',
    'src/build/plan.cpp',
    'src/build/preparation.cpp',
    'src/build/queue.cpp',
    'src/build/scheduler.cpp',
    'src/build/session.cpp',
    'src/build/sharing.cpp',
    'src/build/step.cpp',
    'src/cache/cache.cpp',
    'src/cache/file_lock.cpp',
    'src/cache/file_view.cpp',
    'src/cache/inputs.cpp',
    'src/cache/location.cpp',
    'src/cache/maintenance.cpp',
    'src/cache/prepared_files.cpp',
    'src/cache/record.cpp',
    'src/cache/store.cpp',
    'src/cache/store_folder.cpp',
    'src/cache/usage.cpp',
    'src/cache/verify.cpp',
    'src/context.cpp',
    'src/plugin/call.cpp',
    'src/plugin/loader.cpp',
    'src/plugin/tool_runner.cpp',
    'src/process/process.cpp',
    'src/process/spawn.cpp',
    'src/process/watch.cpp',
    'src/process/work_dir.cpp',
    'src/settings/ignored.cpp',
    'src/settings/parse.cpp',
    'src/settings/resolve.cpp',
    'src/settings/scopes.cpp',
    'src/settings/table.cpp',
    'src/shortcut/artifact_fields.cpp',
    'src/shortcut/conditions.cpp',
    'src/shortcut/question.cpp',
    'src/shortcut/recent.cpp',
    'src/shortcut/shortcut.cpp',
    'src/support/environment.cpp',
    'src/support/ledger.cpp',
  ),
  cpp_args: [
    '-DBOOST_DLL_USE_STD_FS',
    '-DHAWK_VERSION="@0@"'.format(meson.project_version()),
    '-DHAWK_HOME_FROM_BINDIR="@0@"'.format(relative['bindir']['libdir'] / 'hawk'),
  ],
  include_directories: [hawk_include, core_include],
  dependencies: [util_dep, threads_dep, dl_dep, library_deps['Boost.DLL'], library_deps['lmdb']],
)

core_dep = declare_dependency(
  link_with: core_lib,
  include_directories: hawk_include,
  dependencies: threads_dep,
)
# For tests, the command, and modules that add settings.
core_internal_dep = declare_dependency(
  include_directories: core_include,
  dependencies: [core_dep, util_dep],
)
