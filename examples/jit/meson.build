project('polynomial', 'c', default_options: ['c_std=c99', 'warning_level=3'])

polynomial = library('polynomial', 'polynomial.c', dependencies: dependency('hawk'))
executable('demo', 'main.c', link_with: polynomial)
