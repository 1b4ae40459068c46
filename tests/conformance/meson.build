conformance = executable(
  'hawk-conformance',
  files('launcher_rules.cpp', 'main.cpp', 'rules.cpp'),
  cpp_args: no_source_paths,
  link_args: ['-Wl,--gc-sections', '-Wl,--as-needed'],
  dependencies: [support_dep, module_deps['launcher']],
  override_options: test_options,
  install: not wheel,
)
if not get_option('tests')
  subdir_done()
endif

foreach name, plugin : plugins
  test(name, conformance, args: plugin, suite: ['conformance', 'slow'], timeout: 600)
endforeach

# tests/cli/test_conformance.py holds each of these to the rule that it breaks.
foreach fault : [
  'none',
  'lists_bad_arch',
  'takes_any_arch',
  'lacks_output',
  'ignores_level',
  'hides_level',
  'hides_headers',
  'drops_log',
  'shares_state',
  'outlasts_limit',
  'keys_too_little',
  'other_abi',
]
  shared_module(
    'toy_' + fault,
    'toy_plugin.c',
    c_args: '-DFAULT=' + fault,
    include_directories: hawk_include,
    kwargs: fake_options,
  )
endforeach
