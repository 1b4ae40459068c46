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
    # Most of a file's compile time goes to the standard headers, which a group reads once.
    'unity=on',
    'unity_size=12',
  ],
)

cpp = meson.get_compiler('cpp')
python = import('python').find_installation(pure: false)
sanitized = get_option('b_sanitize') != 'none'

add_project_arguments('-Wshadow', '-ffunction-sections', '-fdata-sections', language: ['c', 'cpp'])

# Loading shared libstdc++ and libcrypto takes longer than a cache hit does, so the command and the
# plugins carry their own copies.
lean_link_args = ['-Wl,--gc-sections', '-Wl,--as-needed']
if not sanitized
  lean_link_args += ['-static-libstdc++', '-static-libgcc']
endif

threads_dep = dependency('threads')
dl_dep = cpp.find_library('dl', required: false)
crypto_dep = dependency('libcrypto', static: true, include_type: 'system')
lmdb_dep = dependency('lmdb', static: true, include_type: 'system')
compression_deps = []
foreach name : ['libzstd', 'liblz4', 'zlib']
  compression_deps += dependency(name, static: true, include_type: 'system')
endforeach
# Debian's libffi.a cannot go into a shared library, so it has a second one that can.
ffi_dep = dependency('libffi', include_type: 'system')
ffi_folder = ffi_dep.get_variable('libdir') / host_machine.cpu_family() + '-linux-gnu'
ffi_pic = cpp.find_library('ffi_pic', dirs: ffi_folder, static: true, required: false)
if ffi_pic.found()
  ffi_dep = [ffi_dep.partial_dependency(compile_args: true, includes: true), ffi_pic]
endif
# Debian ships these two only as shared libraries, so their headers are compiled in.
toml_dep = declare_dependency(
  compile_args: ['-DTOML_HEADER_ONLY=1', '-DTOML_ENABLE_FORMATTERS=0'],
  dependencies: dependency('tomlplusplus', include_type: 'system').partial_dependency(includes: true),
)
fmt_dep = declare_dependency(
  compile_args: '-DFMT_HEADER_ONLY',
  dependencies: dependency('fmt', include_type: 'system').partial_dependency(includes: true),
)
cli11_dep = dependency('CLI11', include_type: 'system')
json_dep = dependency('nlohmann_json', include_type: 'system')

# The plugins and helpers are installed beside the library, or inside the Python package.
wheel = get_option('wheel')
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

hawk_include = include_directories('core/include')
project_include = include_directories('.')

subdir('util')
subdir('core')
subdir('gpu')
subdir('plugins')
subdir('config')
subdir('modules')
# A parent project asks only for the command or the library, and those need these to run.
home_files = meson.is_subproject() ? [watcher, trial_exe] + plugin_files : []
subdir('cli')
if not wheel
  subdir('modules/c_api')
  subdir('packaging')
endif
if get_option('python') or wheel
  subdir('python')
endif
# hawk-conformance is among the tests, and is installed.
if get_option('tests') or not (wheel or meson.is_subproject())
  subdir('tests')
endif
if get_option('tests')
  subdir('bench')
endif
