# headers[PART] is an include folder that shows that part of the project and nothing else. A library
# gets those of the parts that it may use, so that a wrong include does not compile.
parts = ['cli', 'config', 'database', 'exec', 'ext', 'gpu', 'modules/jit_libraries', 'plugins', 'python', 'tests', 'util']
foreach name : core_folders
  parts += 'core' / name
endforeach
foreach name : module_folders
  parts += 'modules' / name
endforeach

# With this, Meson runs again when the list of the extension headers changes.
fs.read('../core/ext/hawk/ext.hpp')
run_command(
  python,
  files('../scripts/header_roots.py'),
  meson.project_source_root(),
  meson.current_build_dir(),
  parts,
  check: true,
)
headers = {}
foreach part : parts
  headers += {part: include_directories(part.replace('/', '-'))}
endforeach
