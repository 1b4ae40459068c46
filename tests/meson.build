doctest_dep = declare_dependency(
  compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  dependencies: dependency('doctest', include_type: 'system', required: false),
)
rapidcheck_dep = cpp.find_library('rapidcheck')
# Tests spend their time in compilers, so optimising them only slows the build.
test_options = ['optimization=0']

support_dep = declare_dependency(
  link_with: static_library(
    'hawk-test-support',
    files('support/doctest.cpp', 'support/sandbox.cpp'),
    dependencies: [hawk_dep, util_dep, doctest_dep],
    override_options: test_options,
  ),
  dependencies: [hawk_dep, util_dep, doctest_dep],
)

subdir('fakes')
subdir('conformance')
subdir('fuzz')
subdir('tensorcore')

core_tests = executable(
  'core-tests',
  files(
    'support/main.cpp',
    'core/abi_test.cpp',
    'core/arch_test.cpp',
    'core/build_test.cpp',
    'core/cache_test.cpp',
    'core/config_test.cpp',
    'core/coverage_test.cpp',
    'core/edits_test.cpp',
    'core/format_test.cpp',
    'core/runtime_test.cpp',
    'core/search_test.cpp',
    'core/settings_test.cpp',
  ),
  cpp_args: '-DFAKES_DIR="@0@"'.format(fakes_dir),
  dependencies: [support_dep, core_internal_dep, gpu_reader_dep, rapidcheck_dep],
  override_options: test_options,
)
foreach suite : ['abi', 'arch', 'build', 'cache', 'config', 'coverage', 'edits', 'format', 'runtime',
  'search', 'settings']
  test(
    suite,
    core_tests,
    args: '--source-file=*/@0@_test.cpp'.format(suite),
    depends: [watcher, fakes, plugin_files, trial_exe],
    suite: 'core',
    priority: suite == 'edits' ? 1 : 0,  # The longest goes first.
    timeout: 900,
  )
endforeach
