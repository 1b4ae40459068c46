# Helpers, linked into the core and into each plugin.
util_headers = declare_dependency(
  include_directories: [headers['util'], hawk_include],
  dependencies: [crypto_dep.partial_dependency(compile_args: true), library_deps['fmt']],
)
util_lib = static_library(
  'hawk-util',
  files(
    'compression.cpp',
    'control_groups.cpp',
    'cpu_features.cpp',
    'environment.cpp',
    'file_kinds.cpp',
    'file_system.cpp',
    'files.cpp',
    'format.cpp',
    'machine.cpp',
    'mounts.cpp',
    'ownership.cpp',
    'parallel.cpp',
    'quantities.cpp',
    'sha256.cpp',
    'source_checks.cpp',
    'system_view.cpp',
    'text.cpp',
  ),
  # OpenSSL's EVP interface loads providers and a configuration file on first use, which costs more
  # than a whole cache hit. sha256.cpp uses the older calls, which do not.
  cpp_args: '-DOPENSSL_SUPPRESS_DEPRECATED',
  dependencies: [util_headers, crypto_dep, library_deps['libzstd']],
  gnu_symbol_visibility: 'inlineshidden',
)
util_dep = declare_dependency(link_with: util_lib, dependencies: util_headers)
