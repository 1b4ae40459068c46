# This folder goes on PYTHONPATH, so it holds nothing else that could be imported.
foreach name : ['_hawk_libraries.py', '_hawk_triton.py', 'sitecustomize.py']
  fs.copyfile(name, install: true, install_dir: home_dir / 'modules/jit_libraries/python')
endforeach
