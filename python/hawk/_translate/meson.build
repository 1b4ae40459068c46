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
python.install_sources(translator_files, subdir: 'hawk/_translate')
foreach name : translator_files
  fs.copyfile(name)
endforeach
