"""Compiles a new kernel for each line that it reads, and prints the milliseconds.

with_nvrtc.py LIBRARY SOURCE [OPTION...]. The line takes the place of SHAPE in the source. With
"hawk" for the library, hawk.build compiles it.
"""

import ctypes
import sys
import time

library, source, *options = sys.argv[1:]


def with_hawk(text):
    import hawk

    hawk.build(
        hawk.Source("k.cu", text), cuda_plugin="nvrtc", cuda_emit="cubin", nvrtc_flags=options
    )


def with_nvrtc(text):
    nvrtc, program, size = ctypes.CDLL(library), ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), text.encode(), b"k.cu", 0, None, None)
    words = (ctypes.c_char_p * len(options))(*(each.encode() for each in options))
    if nvrtc.nvrtcCompileProgram(program, len(options), words) != 0:
        sys.exit("NVRTC failed")
    nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size))
    nvrtc.nvrtcGetCUBIN(program, ctypes.create_string_buffer(size.value))
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))


for line in sys.stdin:
    start = time.perf_counter()
    (with_hawk if library == "hawk" else with_nvrtc)(source.replace("SHAPE", line.strip()))
    print((time.perf_counter() - start) * 1000, flush=True)
