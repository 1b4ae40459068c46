translator_files = [
  '__init__.py',
  'assignments.py',
  'expressions.py',
  'forms.py',
  'indexing.py',
  'library.py',
  'names.py',
  'no_effect.py',
  'operators.py',
  'origins.py',
  'parameters.py',
  'program.py',
  'sample.py',
  'scope.py',
  'shared.py',
  'source.py',
  'statements.py',
  'values.py',
  'vectors.py',
]
if wheel
  python.install_sources(translator_files, subdir: 'hawk/_translate')
endif
foreach name : translator_files
  fs.copyfile(name)
endforeach
