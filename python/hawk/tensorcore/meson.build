tensorcore_files = ['__init__.py', '_records.py', '_words.py']
python.install_sources(tensorcore_files, subdir: 'hawk/tensorcore')
foreach name : tensorcore_files
  fs.copyfile(name)
endforeach
