executable('fill', 'fill.cpp', dependencies: hawk_dep)
