executable('fill', 'fill.cpp', dependencies: hawk_dep)
executable('api', 'api.cpp', dependencies: hawk_dep, link_args: lean_link_args)
executable('replay', 'replay.cpp', dependencies: [hawk_dep, ext_dep, module_deps['tune']])
