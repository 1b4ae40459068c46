doctest_dep = library_deps['doctest']
# Tests spend their time in compilers, so optimising them only slows the build.
test_options = ['optimization=0']
# doctest names each check's file, and hawk-conformance is installed.
no_source_paths = '-fmacro-prefix-map=@0@/='.format(meson.project_source_root())

support_dep = declare_dependency(
  link_with: static_library(
    'hawk-test-support',
    files('support/doctest.cpp', 'support/sandbox.cpp'),
    cpp_args: no_source_paths,
    include_directories: headers['tests'],
    dependencies: [hawk_dep, util_dep, doctest_dep],
    override_options: test_options,
  ),
  include_directories: headers['tests'],
  dependencies: [hawk_dep, util_dep, doctest_dep],
)

fake_options = {'name_prefix': '', 'override_options': ['b_sanitize=none']}
subdir('conformance')
if not get_option('tests')
  subdir_done()
endif

subdir('fakes')
subdir('fuzz')
subdir('tensorcore')

# Each is the file core/NAME_test.cpp. scripts/test --quick leaves out the slow ones.
core_suites = [
  'abi',
  'action',
  'arch',
  'batch',
  'build',
  'c_api',
  'cache',
  'config',
  'control_groups',
  'coverage',
  'edits',
  'format',
  'runtime',
  'search',
  'settings',
]
slow_suites = ['cache', 'edits']

test_sources = ['support/main.cpp']
foreach suite : core_suites
  test_sources += f'core/@suite@_test.cpp'
endforeach
core_tests = executable(
  'core-tests',
  test_sources,
  cpp_args: '-DFAKES_DIR="@0@"'.format(fakes_dir),
  dependencies: [support_dep, core_private_dep, config_dep, module_deps['tune'], library_deps['rapidcheck'], library_deps['lmdb']],
  override_options: test_options,
)
foreach suite : core_suites
  test(
    suite,
    core_tests,
    args: f'--source-file=*/@suite@_test.cpp',
    depends: [preloads, fakes, plugin_files, trial_exe],
    suite: suite in slow_suites ? ['core', 'slow'] : 'core',
    priority: suite in slow_suites ? 1 : 0,  # The longest go first.
    timeout: 900,
  )
endforeach
