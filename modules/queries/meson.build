module = {
  'sources': files('names.cpp', 'queries.cpp'),
  'cpp_args': '-DHAWK_VERSION="@0@"'.format(meson.project_version()),
}
