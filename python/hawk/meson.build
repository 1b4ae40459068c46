# The build folder gets a whole package too, for PYTHONPATH=build/python.
native_options = {
  'link_with': nanobind_lib,
  'link_args': lean_link_args + ['-Wl,--version-script=' + native_exports, '-Wl,--wrap=stderr'],
  'link_depends': native_exports,
  'dependencies': [nanobind_headers, hawk_dep, util_dep, module_deps['cluster'], module_deps['frontend'], module_deps['inspect'], module_deps['tune']],
  'include_directories': headers['python'],
  'install': wheel,
  'subdir': 'hawk',
}
if has_stable_abi and meson.version().version_compare('>=1.3')
  python.extension_module('_native', native_sources, limited_api: '3.12', kwargs: native_options)
else
  python.extension_module('_native', native_sources, kwargs: native_options)
endif

package_files = [
  '__init__.py',
  '__main__.py',
  '_arrays.py',
  '_cache.py',
  '_calling.py',
  '_configs.py',
  '_executors.py',
  '_inspect.py',
  '_inspection.py',
  '_kernel.py',
  '_language.py',
  '_native.pyi',
  '_results.py',
  '_runtime.py',
  '_settings.py',
  '_sources.py',
  '_tune.py',
  'artifact.py',
  'compile.py',
  'exc.py',
  'py.typed',
  'ray.py',
  'results.py',
]
if wheel
  python.install_sources(package_files, subdir: 'hawk')
endif
foreach name : package_files
  fs.copyfile(name)
endforeach
subdir('_translate')
subdir('tensorcore')
