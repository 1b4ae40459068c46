tensorcore_files = ['__init__.py', '_layers.py', '_records.py', '_torch.py', '_words.py']
if wheel
  python.install_sources(tensorcore_files, subdir: 'hawk/tensorcore')
endif
foreach name : tensorcore_files
  fs.copyfile(name)
endforeach
