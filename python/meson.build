nanobind = run_command(
  python,
  ['-c', 'import nanobind, os; print(os.path.dirname(nanobind.__file__))'],
  check: false,
)
if nanobind.returncode() != 0
  error('nanobind is missing: @0@ -m pip install nanobind'.format(python.full_path()))
endif
nanobind_dir = nanobind.stdout().strip()
python_dep = python.dependency(required: false)
if not python_dep.found() or not cpp.has_header('Python.h', dependencies: python_dep)
  error('Python.h is missing. On Debian or Ubuntu:  sudo apt install python3-dev')
endif

# One wheel for the stable ABI serves every Python from 3.12 on, which is the first that nanobind
# can do this for. scripts/wheel asks for it.
has_stable_abi = wheel and get_option('python.allow_limited_api')
stable_abi_args = has_stable_abi ? ['-DPy_LIMITED_API=0x030c0000'] : []

nanobind_headers = declare_dependency(
  compile_args: [
    '-isystem' + nanobind_dir / 'include',
    '-isystem' + nanobind_dir / 'ext/robin_map/include',
    '-DNDEBUG',
    '-DNB_COMPACT_ASSERTIONS',
  ],
  dependencies: python_dep.as_system(),
)
# Meson takes no source from outside the project, so a file of one line includes it.
nanobind_lib = static_library(
  'nanobind',
  configure_file(
    output: 'nanobind.cpp',
    command: ['echo', '#include <nb_combined.cpp>'],
    capture: true,
  ),
  cpp_args: ['-isystem' + nanobind_dir / 'src', '-fno-strict-aliasing', stable_abi_args],
  dependencies: nanobind_headers,
  gnu_symbol_visibility: 'inlineshidden',
)

native_sources = files(
  '../packaging/lmdb_stderr.cpp',
  'native/arguments.cpp',
  'native/builds.cpp',
  'native/cache.cpp',
  'native/calls.cpp',
  'native/executors.cpp',
  'native/forms.cpp',
  'native/inspection.cpp',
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
