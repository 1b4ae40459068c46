plugin_common = static_library(
  'hawk-plugin-common',
  files(
    'common/cuda_compression.cpp',
    'common/cuda_flags.cpp',
    'common/cuda_link.cpp',
    'common/cuda_packages.cpp',
    'common/cuda_plan.cpp',
    'common/device_link.cpp',
    'common/diagnose.cpp',
    'common/flag_reader.cpp',
    'common/flags.cpp',
    'common/host.cpp',
    'common/host_compiler.cpp',
    'common/jit_link.cpp',
    'common/layout.cpp',
    'common/libraries.cpp',
    'common/paths.cpp',
    'common/prefix.cpp',
    'common/probe.cpp',
    'common/ptxas_report.cpp',
    'launch/by_text.cpp',
    'launch/command_line.cpp',
    'launch/gcc_command.cpp',
    'launch/launch.cpp',
    'launch/nvidia_command.cpp',
    'launch/preprocessed.cpp',
    'launch/step_graph.cpp',
  ),
  include_directories: headers['plugins'],
  dependencies: [gpu_dep, dl_dep, threads_dep],
  gnu_symbol_visibility: 'inlineshidden',
)
plugin_exports = meson.current_source_dir() / 'common' / 'exports.map'

# Each plugin is plugins/NAME.so, and its helpers are in plugins/NAME/.
plugin_sources = {
  'host_gcc': files('host_gcc/launcher.cpp', 'host_gcc/plugin.cpp', 'host_gcc/precompiled.cpp'),
  'nvcc': files(
    'nvcc/cached_step.cpp',
    'nvcc/command.cpp',
    'nvcc/depfile.cpp',
    'nvcc/dry_run.cpp',
    'nvcc/host_half.cpp',
    'nvcc/launcher.cpp',
    'nvcc/link.cpp',
    'nvcc/options.cpp',
    'nvcc/plugin.cpp',
    'nvcc/toolchain.cpp',
  ),
  'nvrtc': files('nvrtc/locate.cpp', 'nvrtc/plugin.cpp', 'nvrtc/precompiled.cpp', 'nvrtc/standard_headers.cpp'),
  'hipcc': files('hipcc/launcher.cpp', 'hipcc/link.cpp', 'hipcc/plugin.cpp', 'hipcc/steps.cpp', 'hipcc/toolchain.cpp'),
}
plugins = {}
plugin_files = []
foreach name, sources : plugin_sources
  plugins += {
    name: shared_module(
      name,
      sources,
      name_prefix: '',
      link_with: plugin_common,
      include_directories: headers['plugins'],
      dependencies: [gpu_dep, threads_dep],
      link_args: lean_link_args + ['-Wl,--version-script=' + plugin_exports],
      link_depends: plugin_exports,
      install: true,
      install_dir: home_dir / 'plugins',
      gnu_symbol_visibility: 'inlineshidden',
    ),
  }
  plugin_files += plugins[name]
endforeach

# Helpers run with the watcher preloaded, which a sanitizer's runtime does not allow.
helper_options = {'dependencies': dl_dep, 'override_options': ['b_sanitize=none'], 'install': true}
probe_source = files('common/probe_main.c')
# Each linker compiles the source itself. To a target made only of objects, Meson would add the
# shared libstdc++.
linker_source = files('common/jit_link_main.cpp')
linker_options = {'include_directories': headers['plugins'], 'link_args': lean_link_args} + helper_options
subdir('nvcc')
subdir('nvrtc')
subdir('hipcc')
