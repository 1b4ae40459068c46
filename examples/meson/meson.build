project('scale', 'c')

hawk_build = [find_program('hawk'), 'build', '@INPUT@', '--depfile', '@DEPFILE@']
hawk_build += ['-I', meson.current_source_dir() / 'include']

# An object file, which is linked like any other.
kernels = [
  custom_target(
    input: 'kernels/scale.cpp',
    output: 'scale.host.o',
    depfile: 'scale.host.d',
    command: hawk_build + ['--emit', 'object', '-o', '@OUTDIR@'],
  ),
]

# A fatbin, as an array in a C source.
gpu_archs = get_option('gpu_archs')
if gpu_archs != ''
  kernels += custom_target(
    input: 'kernels/scale.cu',
    output: 'scale_cuda.c',
    depfile: 'scale_cuda.d',
    command: hawk_build + ['--arch', gpu_archs, '--embed', '@OUTPUT@'],
  )
endif

executable('demo', 'main.c', kernels, c_args: gpu_archs != '' ? ['-DWITH_CUDA'] : [])
