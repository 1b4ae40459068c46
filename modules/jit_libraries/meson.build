# Programs under `hawk run` load this when they first use NVRTC or Triton. It has its own copy of hawk.
jit_exports = meson.current_source_dir() / 'exports.map'
jit_module = shared_module(
  'hawk-jit',
  files(
    '../../packaging/lmdb_stderr.cpp',
    'hook_action.cpp',
    'import_table.cpp',
    'nvrtc_api.cpp',
    'nvrtc_compile.cpp',
    'nvrtc_library.cpp',
    'nvrtc_watch.cpp',
    'triton.cpp',
  ),
  name_prefix: '',
  include_directories: headers['modules/jit_libraries'],
  implicit_include_directories: false,
  dependencies: [hawk_dep, ext_dep, gpu_dep, dl_dep, config_dep, module_deps['launcher']],
  link_args: lean_link_args + ['-Wl,--version-script=' + jit_exports, '-Wl,--wrap=stderr', '-Wl,-z,nodelete'],
  link_depends: jit_exports,
  install: true,
  install_dir: home_dir / 'modules/jit_libraries',
)
subdir('python')
