"""Programs that compile through real JIT libraries: programs.py LIBRARY OWN_CACHE.

They know nothing of hawk, and need no GPU. Each compiles something that depends on the number in
inc/value.h, and prints its result.
"""

import ctypes
import hashlib
import os
import sys
from pathlib import Path

INCLUDE = str(Path("inc").resolve())
KERNEL = '#include "value.h"\nextern "C" __global__ void k(int* out) { *out = VALUE; }\n'


def digest(binary):
    return hashlib.sha256(binary).hexdigest()


def tvm_ffi(own_cache):
    os.environ.update(TVM_FFI_CACHE_DIR=own_cache, TVM_FFI_DISABLE_TORCH_C_DLPACK="1")
    import tvm_ffi.cpp

    source = '#include "value.h"\nint add(int x) { return x + VALUE; }'
    module = tvm_ffi.cpp.load_inline(
        "adder", cpp_sources=source, functions="add", extra_include_paths=[INCLUDE]
    )
    return module.add(100)


def cuda_core(_):
    from cuda.core import Program, ProgramOptions

    source = (
        '#include "value.h"\ntemplate <int N> __global__ void k(int* out) { *out = N + VALUE; }'
    )
    options = ProgramOptions(arch="sm_90", include_path=INCLUDE)
    code = Program(source, "c++", options).compile("cubin", name_expressions=["k<3>"])
    return digest(code.code), code.symbol_mapping


def triton(own_cache):
    os.environ["TRITON_CACHE_DIR"] = own_cache
    sys.path.insert(0, INCLUDE)
    sys.dont_write_bytecode = True
    import kernel
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource, compile

    source = ASTSource(kernel.store, {"out": "*i32"})
    return digest(compile(source, target=GPUTarget("cuda", 90, 32)).asm["cubin"])


def torch(own_cache):
    os.environ.update(TORCH_EXTENSIONS_DIR=own_cache, MAX_JOBS="1")
    from torch.utils import cpp_extension

    cpp_extension.load_inline(
        "adder",
        '#include "value.h"\nextern "C" int add(int x) { return x + VALUE; }',
        extra_include_paths=[INCLUDE],
        is_python_module=False,
        no_implicit_headers=True,
    )
    return ctypes.CDLL(str(next(Path(own_cache).rglob("adder.so")))).add(100)


def torch_nvrtc(_):
    from torch.cuda._utils import _nvrtc_compile

    code, name = _nvrtc_compile(KERNEL, "k", "90", [INCLUDE])
    return digest(code), name


def inductor(own_cache):
    os.environ.update(TORCHINDUCTOR_CACHE_DIR=own_cache, TORCHINDUCTOR_COMPILE_THREADS="1")
    import torch

    value = int(Path(INCLUDE, "value.h").read_text().split()[-1])
    return torch.compile(lambda x: (x * 2 + value).sum())(torch.ones(64)).item()


def cupy(own_cache):
    os.environ["CUPY_CACHE_DIR"] = own_cache
    from cupy.cuda import compiler

    # CuPy would ask the driver for the arch.
    compiler._get_arch_for_options_for_nvrtc = lambda arch: ("-arch=sm_90", "cubin")
    code, _ = compiler.compile_using_nvrtc(KERNEL, (f"-I{INCLUDE}",), arch="90")
    return digest(code)


def cupy_nvcc(_):
    from cupy.cuda import compiler

    return digest(compiler.compile_using_nvcc(KERNEL, (f"-I{INCLUDE}",), arch="90"))


def numba_cuda(_):
    os.environ["NUMBA_CUDA_NVRTC_EXTRA_SEARCH_PATHS"] = INCLUDE
    # Its .pth file does this where it is installed, but not on PYTHONPATH.
    import _numba_cuda_redirector  # noqa: F401
    from numba.cuda.cudadrv import nvrtc

    code, _ = nvrtc.compile(KERNEL, "k.cu", (9, 0), ltoir=True)
    return digest(code.code)


def flashinfer(own_cache):
    os.environ.update(
        FLASHINFER_WORKSPACE_BASE=own_cache,
        FLASHINFER_CUDA_ARCH_LIST="9.0a",
        FLASHINFER_NO_DOWNLOAD="1",
    )
    from flashinfer.jit.core import gen_jit_spec

    source = Path(INCLUDE, "kernel.cu")
    spec = gen_jit_spec("adder", [source], extra_include_paths=[INCLUDE])
    spec.build(verbose=False)
    return ctypes.CDLL(str(spec.get_library_path())).add(100)


if __name__ == "__main__":
    print(globals()[sys.argv[1]](sys.argv[2]))
