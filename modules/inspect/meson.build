inspect_page = custom_target(
  'inspect-page',
  input: files('page/page.css', 'page/page.html', 'page/page.js'),
  output: 'inspect_page.inc',
  command: [python, files('../../scripts/embed.py'), meson.current_source_dir() / 'page', '@INPUT@'],
  capture: true,
)

module = {
  'sources': files(
    'coverage.cpp',
    'difference.cpp',
    'gate.cpp',
    'inspect.cpp',
    'inventory.cpp',
    'json.cpp',
    'kernel_list.cpp',
    'page.cpp',
    'short_names.cpp',
    'sizes.cpp',
    'survey.cpp',
  ),
  'generated': inspect_page,
  'uses': [gpu_reader_dep, module_deps['bundle'], module_deps['checks']],
}
