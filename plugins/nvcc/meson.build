plugin_files += executable('probe', probe_source, install_dir: home_dir / 'plugins/nvcc', kwargs: helper_options)
plugin_files += executable('linker', linker_source, install_dir: home_dir / 'plugins/nvcc', kwargs: linker_options)
