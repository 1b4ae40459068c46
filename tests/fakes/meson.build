fakes = [
  shared_module('echo', 'echo_plugin.c', include_directories: hawk_include, kwargs: fake_options),
  shared_module('drivers', 'drivers.c', name_suffix: 'fake', dependencies: dl_dep, kwargs: fake_options),
  shared_module('faults', 'faults.c', name_suffix: 'fake', kwargs: fake_options),
  shared_module(
    'stand_in',
    'stand_in_plugin.c',
    name_suffix: 'fake',
    include_directories: hawk_include,
    dependencies: dl_dep,
    kwargs: fake_options,
  ),
  executable('old-kernel', 'old_kernel.c', override_options: ['b_sanitize=none']),
]
fakes_dir = meson.current_build_dir()
