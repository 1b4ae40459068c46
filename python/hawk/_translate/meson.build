translator_files = [
  '__init__.py',
  'assignments.py',
  'expressions.py',
  'library.py',
  'names.py',
  'operators.py',
  'program.py',
  'scope.py',
  'source.py',
  'statements.py',
  'values.py',
]
if wheel
  python.install_sources(translator_files, subdir: 'hawk/_translate')
endif
foreach name : translator_files
  fs.copyfile(name)
endforeach
