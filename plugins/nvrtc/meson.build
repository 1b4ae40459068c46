plugin_files += executable('probe', probe_source, install_dir: home_dir / 'plugins/nvrtc', kwargs: helper_options)
plugin_files += executable(
  'worker',
  'worker.cpp',
  include_directories: headers['plugins'],
  cpp_args: '-U_FILE_OFFSET_BITS',  # It would rename fopen to fopen64.
  link_args: lean_link_args,
  install_dir: home_dir / 'plugins/nvrtc',
  kwargs: helper_options,
)
plugin_files += executable('linker', linker_source, install_dir: home_dir / 'plugins/nvrtc', kwargs: linker_options)
