"""Prints the milliseconds that load_inline takes: with_torch.py (cpp | cuda) NAME NUMBER."""

import sys
import time

from torch.utils.cpp_extension import load_inline

language, name, number = sys.argv[1:]
CPP = f"torch::Tensor add(torch::Tensor x) {{ return x + {number}; }}"
CUDA = f"""
__global__ void fill(float* x) {{ x[threadIdx.x] = {number}; }}
torch::Tensor add(torch::Tensor x) {{ fill<<<1, 1>>>(x.data_ptr<float>()); return x; }}
"""
sources = [CPP] if language == "cpp" else ["torch::Tensor add(torch::Tensor x);", CUDA]
start = time.perf_counter()
load_inline(name, *sources, functions=["add"])
print((time.perf_counter() - start) * 1000)
