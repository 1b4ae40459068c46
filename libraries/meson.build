# Finds the libraries that hawk is built with, as library_deps[NAME], or says how to install them.

# Each is named as its pkg-config file is, and is found without that file too. A `symbol` is a
# function that hawk calls. From a library without `link`, hawk uses only the headers.
libraries = {
  'libcrypto': {
    'header': 'openssl/sha.h',
    'link': 'crypto',
    'symbol': 'SHA256_Init',
    'apt': 'libssl-dev',
    'conda': 'openssl',
  },
  'lmdb': {'header': 'lmdb.h', 'link': 'lmdb', 'symbol': 'mdb_env_open', 'apt': 'liblmdb-dev', 'conda': 'lmdb'},
  'libzstd': {'header': 'zstd.h', 'link': 'zstd', 'symbol': 'ZSTD_compress', 'apt': 'libzstd-dev', 'conda': 'zstd'},
  'liblz4': {'header': 'lz4.h', 'link': 'lz4', 'symbol': 'LZ4_decompress_safe', 'apt': 'liblz4-dev', 'conda': 'lz4-c'},
  'zlib': {'header': 'zlib.h', 'link': 'z', 'symbol': 'inflate', 'apt': 'zlib1g-dev', 'conda': 'zlib'},
  'libffi': {'header': 'ffi.h', 'link': 'ffi', 'symbol': 'ffi_prep_cif', 'apt': 'libffi-dev', 'conda': 'libffi'},
  'hiredis': {
    'header': 'hiredis/hiredis.h',
    'link': 'hiredis',
    'symbol': 'redisFormatCommandArgv',
    'apt': 'libhiredis-dev',
    'conda': 'libhiredis',
  },
  # It is loaded from the system on first use.
  'libcurl': {'header': 'curl/curl.h', 'apt': 'libcurl4-openssl-dev', 'conda': 'libcurl'},
  # Under the name boost, Meson would search by its own rules, and leave the compiler's folders.
  'Boost.DLL': {'header': 'boost/dll/shared_library.hpp', 'apt': 'libboost-dev', 'conda': 'libboost-headers'},
  'CLI11': {'header': 'CLI/CLI.hpp', 'apt': 'libcli11-dev', 'conda': 'cli11'},
  'fmt': {'header': 'fmt/format.h', 'apt': 'libfmt-dev', 'conda': 'fmt'},
  'libhwy': {'header': 'hwy/highway.h', 'apt': 'libhwy-dev', 'conda': 'libhwy'},
  'nlohmann_json': {'header': 'nlohmann/json.hpp', 'apt': 'nlohmann-json3-dev', 'conda': 'nlohmann_json'},
  'tomlplusplus': {
    'header': 'toml++/toml.h',
    'defines': ['-DTOML_HEADER_ONLY=1', '-DTOML_ENABLE_FORMATTERS=0'],
    'apt': 'libtomlplusplus-dev',
    'conda': 'tomlplusplus',
  },
}
if has_conformance
  libraries += {
    'doctest': {
      'header': 'doctest/doctest.h',
      'defines': ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS'],
      'apt': 'doctest-dev',
      'conda': 'doctest',
    },
  }
endif
if get_option('tests')
  libraries += {
    'rapidcheck': {'header': 'rapidcheck.h', 'link': 'rapidcheck', 'apt': 'librapidcheck-dev', 'conda': 'rapidcheck'},
  }
endif

threads_dep = dependency('threads')
dl_dep = cpp.find_library('dl', required: false)

library_deps = {}
missing = {'names': [], 'apt': [], 'conda': []}
foreach name, library : libraries
  # A package's own flags are for its shared library, so only its folders are taken.
  package = dependency(name, method: 'pkg-config', required: false)
  compile_args = library.get('defines', [])
  folders = []
  if package.found()
    headers = package.get_variable('includedir', default_value: '/usr/include')
    # Debian 12's hiredis.pc names the folder that holds the headers, and not the one above it.
    compile_args += '-isystem' + (fs.name(headers) == name ? fs.parent(headers) : headers)
    # Some of Debian's files name a folder above the one that holds the library.
    libdir = package.get_variable('libdir', default_value: '/usr/lib')
    folders = [libdir, libdir / host_machine.cpu_family() + '-linux-gnu']
  endif
  is_found = cpp.has_header(library['header'], args: compile_args)

  # Loading a shared library takes longer than a cache hit does, so a static one is preferred. It
  # must be from the headers' installation, and be able to go into hawk's own shared libraries.
  # Debian's libffi.a cannot, and so there is a libffi_pic.a.
  linked = []
  foreach archive_name : is_found and 'symbol' in library ? [library['link'] + '_pic', library['link']] : []
    is_beside_headers = folders.length() == 0
    foreach folder : folders
      is_beside_headers = is_beside_headers or fs.is_file(folder / f'lib@archive_name@.a')
    endforeach
    if not is_beside_headers
      continue
    endif
    archive = cpp.find_library(archive_name, dirs: folders, static: true, required: false)
    if archive.found() and cpp.links(
      files('../packaging/lmdb_stderr.cpp'),
      name: f'lib@archive_name@.a in a shared library',
      args: ['-shared', '-fPIC', '-Wl,--wrap=stderr,-Bsymbolic,--no-undefined,-u,' + library['symbol']],
      dependencies: [archive, threads_dep, dl_dep],
    )
      linked = [archive]
      break
    endif
  endforeach
  if 'link' in library and linked.length() == 0
    linked = [cpp.find_library(library['link'], dirs: folders, required: false)]
    is_found = is_found and linked[0].found()
  endif

  library_deps += {name: declare_dependency(compile_args: compile_args, dependencies: linked)}
  if not is_found
    missing = {
      'names': missing['names'] + name,
      'apt': missing['apt'] + library['apt'],
      'conda': missing['conda'] + library['conda'],
    }
  endif
endforeach

if missing['names'].length() > 0
  error(
    '\n'.join(
      'These libraries are missing: ' + ', '.join(missing['names']),
      'On Debian or Ubuntu:  sudo apt install ' + ' '.join(missing['apt']),
      'Anywhere, in the active conda environment:  conda install -c conda-forge cxx-compiler pkg-config '
      + ' '.join(missing['conda']),
    ),
  )
endif

crypto_dep = library_deps['libcrypto']
# zlib then takes its input through pointers to const.
const_zlib = declare_dependency(compile_args: '-DZLIB_CONST', dependencies: library_deps['zlib'])
compression_deps = [library_deps['libzstd'], library_deps['liblz4'], const_zlib]
fmt_dep = declare_dependency(compile_args: '-DFMT_HEADER_ONLY', dependencies: library_deps['fmt'])
json_dep = library_deps['nlohmann_json']
