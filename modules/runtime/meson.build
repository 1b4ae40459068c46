module = {
  'sources': files(
    'cuda_driver.cpp',
    'device.cpp',
    'function.cpp',
    'gpu_code.cpp',
    'gpu_launch.cpp',
    'hip_runtime.cpp',
    'host_call.cpp',
    'host_code.cpp',
    'library.cpp',
    'numbers.cpp',
    'own_symbols.cpp',
    'pack.cpp',
    'signature.cpp',
  ),
  'uses': [module_deps['bundle'], gpu_reader_dep, library_deps['libffi'], dl_dep],
}
