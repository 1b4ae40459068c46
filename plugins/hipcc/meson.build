plugin_files += executable('probe', probe_source, install_dir: home_dir / 'plugins/hipcc', kwargs: helper_options)
