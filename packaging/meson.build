# What `meson install` adds to the command and the plugins, and what a parent project sees.

# Raised whenever a program that was built against the last release would break.
soversion = '0'

library_exports = meson.current_source_dir() / 'exports.map'
hawk_library = shared_library(
  'hawk',
  'lmdb_stderr.cpp',
  link_whole: hawk_libs,
  link_args: [
    '-Wl,--gc-sections',
    '-Wl,--as-needed',
    '-Wl,--version-script=' + library_exports,
    '-Wl,--wrap=stderr',
    # Its threads and thread-local data may outlive any handle to it.
    '-Wl,-z,nodelete',
  ] + (sanitized ? [] : ['-Wl,--no-undefined']),
  link_depends: [library_exports] + home_files,
  version: meson.project_version(),
  soversion: soversion,
  install: true,
)

foreach part : [
  'config',
  'core',
  'modules/batch',
  'modules/bundle',
  'modules/c_api',
  'modules/cache_admin',
  'modules/inspect',
  'modules/jit',
  'modules/kernel',
  'modules/runtime',
  'modules/tensorcore',
  'modules/tune',
  'util',
]
  install_subdir('..' / part / 'include', install_dir: get_option('includedir'), strip_directory: true)
endforeach

meson.override_dependency(
  'hawk',
  declare_dependency(
    link_with: hawk_library,
    include_directories: public_include,
  ),
)
meson.override_find_program('hawk', hawk_exe)

package_facts = {
  'VERSION': meson.project_version(),
  'SOVERSION': soversion,
  'BINDIR': relative['libdir']['bindir'],
  'INCLUDEDIR': relative['libdir']['includedir'],
}
foreach name, folder : {
  'hawk.pc': 'pkgconfig',
  'hawk-config.cmake': 'cmake/hawk',
  'hawk-config-version.cmake': 'cmake/hawk',
}
  configure_file(
    input: name + '.in',
    output: name,
    configuration: package_facts,
    install_dir: get_option('libdir') / folder,
  )
endforeach

# Meson may choose lib64 on Debian, whose CMake does not look there. Every CMake looks in lib.
if get_option('libdir') == 'lib64'
  foreach name : ['hawk-config.cmake', 'hawk-config-version.cmake']
    install_data('lib64.cmake', rename: name, install_dir: 'lib/cmake/hawk')
  endforeach
endif

# These are made from the command's own help, which a cross build may not be able to run.
if meson.can_run_host_binaries()
  foreach form, path : {
    'man': [get_option('mandir') / 'man1', 'hawk.1'],
    'bash': [get_option('datadir') / 'bash-completion/completions', 'hawk'],
    'zsh': [get_option('datadir') / 'zsh/site-functions', '_hawk'],
    'fish': [get_option('datadir') / 'fish/vendor_completions.d', 'hawk.fish'],
  }
    custom_target(
      'help-' + form,
      output: path[1],
      command: [python, files('from_help.py'), form, hawk_exe],
      capture: true,
      install: true,
      install_dir: path[0],
    )
  endforeach
endif
