nanobind_dir = run_command(
  python,
  ['-c', 'import nanobind, os; print(os.path.dirname(nanobind.__file__))'],
  check: true,
).stdout().strip()
nanobind_headers = declare_dependency(
  compile_args: [
    '-isystem' + nanobind_dir / 'include',
    '-isystem' + nanobind_dir / 'ext/robin_map/include',
    '-DNDEBUG',
    '-DNB_COMPACT_ASSERTIONS',
  ],
  dependencies: python.dependency().as_system(),
)
# Meson takes no source from outside the project, so a file of one line includes it.
nanobind_lib = static_library(
  'nanobind',
  configure_file(
    output: 'nanobind.cpp',
    command: ['echo', '#include <nb_combined.cpp>'],
    capture: true,
  ),
  cpp_args: ['-isystem' + nanobind_dir / 'src', '-fno-strict-aliasing'],
  dependencies: nanobind_headers,
  gnu_symbol_visibility: 'inlineshidden',
)

native_sources = files(
  '../packaging/lmdb_stderr.cpp',
  'native/arguments.cpp',
  'native/builds.cpp',
  'native/calls.cpp',
  'native/module.cpp',
  'native/results.cpp',
  'native/settings.cpp',
  'native/support.cpp',
  'native/tensorcore.cpp',
)
native_exports = meson.current_source_dir() / 'native' / 'exports.map'
subdir('hawk')

if wheel
  python.install_sources('gpu_simulator_py.py')
endif
fs.copyfile('gpu_simulator_py.py')
