project(
  'hawk',
  ['c', 'cpp'],
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.64',
  default_options: [
    'c_std=c11',
    'cpp_std=c++20',
    'optimization=2',
    'debug=false',
    'warning_level=2',
    'b_lundef=false',
    # Most of a file's compile time goes to the standard headers, which a group reads once. That
    # suits a first install. scripts/setup turns it off for development.
    'unity=on',
    'unity_size=12',
  ],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')
python = import('python').find_installation(pure: false)
sanitized = get_option('b_sanitize') != 'none'

# meson-python takes the files from the build folder, and so does not heed the option `strip`.
if get_option('wheel')
  add_project_link_arguments('-s', language: ['c', 'cpp'])
endif
add_project_arguments('-Wshadow', '-ffunction-sections', '-fdata-sections', language: ['c', 'cpp'])
# libstdc++ 12's own std::stable_sort calls a function that it marks as deprecated, and clang tells.
if cpp.get_id() == 'clang' and cpp.get_define('_GLIBCXX_RELEASE', prefix: '#include <version>') == '12'
  add_project_arguments('-Wno-deprecated-declarations', language: 'cpp')
endif

# Loading shared libstdc++ takes longer than a cache hit does, so the command and the plugins carry
# their own copies.
lean_link_args = ['-Wl,--gc-sections', '-Wl,--as-needed']
static_runtime = ['-static-libstdc++', '-static-libgcc']
if not sanitized and cpp.links('int main() { throw 0; }', name: 'static libstdc++', args: static_runtime)
  lean_link_args += static_runtime
endif

wheel = get_option('wheel')
# hawk-conformance is among the tests, and is installed.
has_conformance = get_option('tests') or not (wheel or meson.is_subproject())
subdir('libraries')

# The plugins and helpers are installed beside the library, or inside the Python package.
home_dir = wheel ? python.get_install_dir() / 'hawk' / '_home' : get_option('libdir') / 'hawk'

# The installed files find each other by relative['from']['to'], so that their tree can be moved.
relative = {}
foreach start : ['bindir', 'libdir']
  paths = {}
  foreach end : ['bindir', 'libdir', 'includedir']
    paths += {
      end: run_command(
        python,
        ['-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))'],
        get_option('prefix') / get_option(end),
        get_option('prefix') / get_option(start),
        check: true,
      ).stdout().strip(),
    }
  endforeach
  relative += {start: paths}
endforeach

hawk_include = include_directories('core/include', 'util/include')

# The order is that of the layers: each folder may use only those before it.
core_folders = ['settings', 'plugin', 'store', 'action', 'pipeline']
module_folders = [
  'bundle',
  'runtime',
  'batch',
  'pch',
  'cache_admin',
  'checks',
  'explain',
  'fastpath',
  'queries',
  'inspect',
  'kernel',
  'flags',
  'old_plugins',
  'remote',
  'cluster',
  'launcher',
  'tensorcore',
  'tune',
  'jit',
  'frontend',
  'c_api',
]
subdir('headers')

subdir('util')
subdir('exec')
subdir('database')
subdir('core')
subdir('gpu')
subdir('plugins')
subdir('config')
subdir('modules')
# A parent project asks only for the command or the library, and those need these to run.
home_files = meson.is_subproject() ? [preloads, interposer, jit_module, trial_exe] + plugin_files : []
subdir('cli')
if not wheel
  subdir('packaging')
endif
if get_option('python') or wheel
  subdir('python')
endif
if has_conformance
  subdir('tests')
endif
if get_option('tests')
  subdir('bench')
endif
