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

# The plugins, the helpers and the command are installed inside the Python package.
installs_home = get_option('python')
home_dir = python.get_install_dir() / 'hawk' / '_home'

hawk_include = include_directories('core/include')
project_include = include_directories('.')

subdir('util')
subdir('core')
subdir('gpu')
subdir('plugins')
subdir('config')
subdir('modules')
subdir('cli')
if get_option('python')
  subdir('python')
endif
if get_option('tests')
  subdir('tests')
  subdir('bench')
endif
