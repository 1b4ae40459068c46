core_sources = {
  'settings': ['ignored', 'parse', 'resolve', 'scopes', 'table'],
  'plugin': ['call', 'loader', 'resolved_request'],
  'store': ['local_cache'],
  'action': ['action_cache', 'input_checker', 'queue', 'record', 'record_action', 'record_inputs'],
  'pipeline': ['choose', 'context', 'execute', 'job', 'pipeline', 'plan', 'scheduler', 'session', 'step', 'tool_runner'],
}
core_extra_deps = {'plugin': [library_deps['Boost.DLL'], dl_dep]}

# Each folder is a library that sees only itself and the folders before it.
core_libs = []
core_headers = []
foreach folder : core_folders
  sources = []
  foreach name : core_sources[folder]
    sources += folder / name + '.cpp'
  endforeach
  core_headers += headers['core' / folder]
  core_libs += static_library(
    'hawk-' + folder,
    sources,
    cpp_args: '-DBOOST_DLL_USE_STD_FS',
    include_directories: core_headers,
    dependencies: [exec_dep, database_dep, threads_dep, core_extra_deps.get(folder, [])],
  )
endforeach

# These two only give headers. A program links all of hawk through hawk_dep.
ext_dep = declare_dependency(
  include_directories: [include_directories('ext'), headers['ext'], headers['database'], headers['exec']],
  dependencies: util_headers,
)
core_private_dep = declare_dependency(include_directories: core_headers, dependencies: ext_dep)

# These are preloaded into compilers, which are not built with sanitizers. They are built here
# because they are installed in the folder core.
preloads = []
foreach name, sources : {'hawk-watch': watcher_sources, 'hawk-mirror': mirror_sources}
  preloads += shared_module(
    name,
    sources,
    name_prefix: '',
    # The hook for dlopen must end in a jump, whatever the build's type.
    c_args: ['-O2', '-foptimize-sibling-calls', '-fno-builtin', '-U_FORTIFY_SOURCE', '-U_FILE_OFFSET_BITS'],
    dependencies: dl_dep,
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_sanitize=none', 'unity=off'],
    install: true,
    install_dir: home_dir / 'core',
  )
endforeach
