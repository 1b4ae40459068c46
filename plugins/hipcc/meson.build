plugin_files += executable('probe', probe_source, kwargs: helper_options)
