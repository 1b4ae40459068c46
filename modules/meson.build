# Each folder's own file sets `module`. It is a library that sees the core's extension header, and
# what it names under `uses`. Its folder `include` holds its public headers, if it has any.
module_deps = {}
module_libs = {}
public_include = [hawk_include, config_include]
foreach name : module_folders
  subdir(name)
  folders = [headers['modules' / name]]
  if fs.is_dir(name / 'include')
    folders += include_directories(name / 'include')
    public_include += folders[-1]
  endif
  library = static_library(
    'hawk-' + name,
    module['sources'],
    module.get('generated', []),
    include_directories: [folders, include_directories(name)],
    implicit_include_directories: false,
    cpp_args: module.get('cpp_args', []),
    link_with: module.get('link_with', []),
    dependencies: [ext_dep, module.get('uses', [])],
  )
  module_libs += {name: library}
  module_deps += {name: declare_dependency(include_directories: folders, dependencies: module.get('uses', []))}
endforeach

builtin_lib = static_library('hawk-builtin', 'builtin.cpp', implicit_include_directories: false, dependencies: ext_dep)

# Everything that a program which uses hawk links. The linker takes only what is referred to.
hawk_libs = [builtin_lib, config_lib, core_libs]
foreach name, library : module_libs
  hawk_libs += library
endforeach
hawk_dep = declare_dependency(link_with: hawk_libs, include_directories: public_include, dependencies: threads_dep)

trial_exe = executable(
  'hawk-trial',
  files('tune/trial_main.cpp'),
  link_args: lean_link_args,
  dependencies: [hawk_dep, util_dep, module_deps['tune']],
  install: true,
  install_dir: home_dir / 'modules',
)

# It is preloaded into other programs, and must run before they have set themselves up.
interposer = shared_module(
  'hawk-interposer',
  files('launcher/interposer.c', 'launcher/interposer_nvrtc.c'),
  name_prefix: '',
  # The hook for dlsym must end in a jump, whatever the build's type.
  c_args: ['-O2', '-foptimize-sibling-calls'],
  dependencies: dl_dep,
  link_args: '-Wl,-z,initfirst',
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'unity=off'],
  install: true,
  install_dir: home_dir / 'modules',
)

subdir('jit_libraries')
