modules_include = include_directories(
  'batch/include',
  'bundle/include',
  'inspect/include',
  'kernel/include',
  'runtime/include',
  'tensorcore/include',
  'tune/include',
)

# These go to the compilers from memory, so that a kernel needs no include path.
kernel_headers = custom_target(
  'kernel-headers',
  input: files(
    'kernel/include/hawk/kernel.hpp',
    'kernel/include/hawk/kernel/arguments.hpp',
    'kernel/include/hawk/kernel/base.hpp',
    'kernel/include/hawk/kernel/dot.hpp',
    'kernel/include/hawk/kernel/entry.hpp',
    'kernel/include/hawk/kernel/math.hpp',
    'kernel/include/hawk/kernel/python.hpp',
    'kernel/include/hawk/kernel/signature.hpp',
    'kernel/include/hawk/kernel/vector.hpp',
  ),
  output: 'kernel_headers.inc',
  command: [python, files('../scripts/embed.py'), meson.current_source_dir() / 'kernel/include', '@INPUT@'],
  capture: true,
)

modules_lib = static_library(
  'hawk-modules',
  files(
    'batch/batch.cpp',
    'bundle/entry_json.cpp',
    'bundle/prebuilt.cpp',
    'bundle/provenance.cpp',
    'bundle/read.cpp',
    'bundle/write.cpp',
    'inspect/inspect.cpp',
    'kernel/jit.cpp',
    'routing/routing.cpp',
    'runtime/cuda_driver.cpp',
    'runtime/device.cpp',
    'runtime/function.cpp',
    'runtime/gpu_code.cpp',
    'runtime/gpu_launch.cpp',
    'runtime/hip_runtime.cpp',
    'runtime/host_call.cpp',
    'runtime/host_code.cpp',
    'runtime/library.cpp',
    'runtime/numbers.cpp',
    'runtime/own_symbols.cpp',
    'runtime/pack.cpp',
    'runtime/signature.cpp',
    'tune/call_runner.cpp',
    'tune/command_runner.cpp',
    'tune/constraint.cpp',
    'tune/contest.cpp',
    'tune/job.cpp',
    'tune/findings.cpp',
    'tune/report.cpp',
    'tune/runner.cpp',
    'tune/search.cpp',
    'tune/space.cpp',
    'tune/tuner.cpp',
    'tune/upgrade.cpp',
    'tune/workload.cpp',
  ),
  include_directories: modules_include,
  dependencies: [config_dep, core_internal_dep, gpu_reader_dep, json_dep, library_deps['libffi'], dl_dep],
)
subdir('remote')
subdir('tensorcore')

# Nothing refers to these, which add themselves to the core.
settings_lib = static_library(
  'hawk-module-settings',
  files(
    'bundle/settings.cpp',
    'checks/checks.cpp',
    'kernel/portable.cpp',
    'remote/settings.cpp',
    'tensorcore/settings.cpp',
    'tune/settings.cpp',
  ),
  kernel_headers,
  include_directories: modules_include,
  dependencies: [core_internal_dep, gpu_reader_dep],
)

# Everything that a program which uses hawk needs.
hawk_dep = declare_dependency(
  link_with: [tensorcore_lib, remote_lib, modules_lib],
  link_whole: settings_lib,
  include_directories: modules_include,
  dependencies: config_dep,
)

trial_exe = executable(
  'hawk-trial',
  files('tune/compare.cpp', 'tune/trial_main.cpp'),
  include_directories: modules_include,
  link_with: modules_lib,
  link_args: lean_link_args,
  dependencies: core_internal_dep,
  install: true,
  install_dir: home_dir / 'modules',
)
