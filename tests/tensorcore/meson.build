shared_module(
  'kernels',
  files('fake_kernels.cpp', '../../packaging/lmdb_stderr.cpp'),
  name_prefix: '',
  name_suffix: 'fake',
  dependencies: [hawk_dep, util_dep, module_deps['tensorcore']],
  link_args: ['-Wl,--gc-sections', '-Wl,--exclude-libs,ALL', '-Wl,--wrap=stderr,-Bsymbolic'],
)

tensorcore_tests = executable(
  'tensorcore-tests',
  files(
    '../support/main.cpp',
    'arithmetic_test.cpp',
    'characterize_test.cpp',
    'hardware_test.cpp',
  ),
  dependencies: [support_dep, module_deps['tensorcore'], compression_deps],
  override_options: test_options,
)
# Only the suite 'core' also runs under the sanitizers, which are slow.
foreach name : ['arithmetic', 'characterize', 'hardware']
  test(
    name,
    tensorcore_tests,
    args: '--source-file=*/@0@_test.cpp'.format(name),
    suite: name == 'arithmetic' ? 'core' : 'tensorcore',
    timeout: 900,
  )
endforeach
