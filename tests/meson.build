doctest_dep = declare_dependency(
  compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  dependencies: dependency('doctest', include_type: 'system', required: false),
)
cpp.has_header('doctest/doctest.h', dependencies: doctest_dep, required: true)
# Tests spend their time in compilers, so optimising them only slows the build.
test_options = ['optimization=0']
# doctest names each check's file, and hawk-conformance is installed.
no_source_paths = '-fmacro-prefix-map=@0@/='.format(meson.project_source_root())

support_dep = declare_dependency(
  link_with: static_library(
    'hawk-test-support',
    files('support/doctest.cpp', 'support/sandbox.cpp'),
    cpp_args: no_source_paths,
    dependencies: [hawk_dep, util_dep, doctest_dep],
    override_options: test_options,
  ),
  dependencies: [hawk_dep, util_dep, doctest_dep],
)

fake_options = {'name_prefix': '', 'override_options': ['b_sanitize=none']}
subdir('conformance')
if not get_option('tests')
  subdir_done()
endif

rapidcheck_dep = cpp.find_library('rapidcheck')
subdir('fakes')
subdir('fuzz')
subdir('tensorcore')

core_tests = executable(
  'core-tests',
  files(
    'support/main.cpp',
    'core/abi_test.cpp',
    'core/arch_test.cpp',
    'core/batch_test.cpp',
    'core/build_test.cpp',
    'core/c_api_test.cpp',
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
  dependencies: [c_api_dep, support_dep, core_internal_dep, gpu_reader_dep, rapidcheck_dep],
  override_options: test_options,
)
foreach suite : ['abi', 'arch', 'batch', 'build', 'c_api', 'cache', 'config', 'coverage', 'edits',
  'format', 'runtime', 'search', 'settings']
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
