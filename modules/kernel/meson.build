# These go to the compilers from memory, so that a kernel needs no include path.
kernel_headers = custom_target(
  'kernel-headers',
  input: files(
    'include/hawk/kernel.hpp',
    'include/hawk/kernel/arguments.hpp',
    'include/hawk/kernel/arrays.hpp',
    'include/hawk/kernel/base.hpp',
    'include/hawk/kernel/dot.hpp',
    'include/hawk/kernel/elementary.hpp',
    'include/hawk/kernel/entry.hpp',
    'include/hawk/kernel/failure.hpp',
    'include/hawk/kernel/floats.hpp',
    'include/hawk/kernel/half.hpp',
    'include/hawk/kernel/math.hpp',
    'include/hawk/kernel/parameters.hpp',
    'include/hawk/kernel/polynomials.hpp',
    'include/hawk/kernel/python.hpp',
    'include/hawk/kernel/python_arrays.hpp',
    'include/hawk/kernel/python_numbers.hpp',
    'include/hawk/kernel/random.hpp',
    'include/hawk/kernel/reductions.hpp',
    'include/hawk/kernel/signature.hpp',
    'include/hawk/kernel/vector.hpp',
    'include/hawk/kernel/vector_math.hpp',
    'include/hawk/kernel/vector_sine.hpp',
  ),
  output: 'kernel_headers.inc',
  command: [python, files('../../scripts/embed.py'), meson.current_source_dir() / 'include', '@INPUT@'],
  capture: true,
)

module = {
  'sources': files('portable.cpp'),
  'generated': kernel_headers,
}
