"""Small GPU binaries and wheels, and what cuobjdump says of them."""

import re
import subprocess
import zipfile

HUNGRY = """extern "C" __global__ void hungry(float* x) {
  __shared__ float tile[100];
  float v[48];
#pragma unroll
  for (int i = 0; i < 48; ++i) v[i] = x[i * 33 + threadIdx.x];
  tile[threadIdx.x] = v[0];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 48; ++i) x[i * 35 + threadIdx.x] = v[47 - i] * v[i] + tile[i];
}
"""


def ptx_of(symbols, arch="sm_80"):
    entries = "".join(f".visible .entry {symbol}()\n{{\n\tret;\n}}\n" for symbol in symbols)
    return f".version 7.8\n.target {arch}\n.address_size 64\n{entries}"


def write_wheel(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as wheel:
        for name, content in members.items():
            wheel.writestr(name, content)
    return path


def cuobjdumps_counts(library):
    """Each kernel's arch, symbol, registers, stack and shared memory."""
    listing = subprocess.check_output(["cuobjdump", "-res-usage", library], text=True)
    counts, arch = set(), None
    pattern = r"^arch = (\w+)|^ Function (\S+):\n +REG:(\d+) STACK:(\w+) SHARED:(\d+)(.*)"
    for new_arch, symbol, registers, stack, shared, rest in re.findall(
        pattern, listing, re.MULTILINE
    ):
        arch = new_arch or arch
        # Only a kernel has the constant bank that holds parameters.
        if "CONSTANT[0]" in rest:
            stack_bytes = None if stack == "UNKNOWN" else int(stack)
            counts.add((arch.rstrip("af"), symbol, int(registers), stack_bytes, int(shared)))
    return counts


def hawks_counts(kernels):
    """The same from hawk's JSON. cuobjdump does not always print an arch's suffix."""
    return {
        (
            each["arch"].rstrip("af"),
            each["symbol"],
            each["registers"],
            each.get("stack_bytes"),
            each["shared_bytes"],
        )
        for each in kernels
        if each["arch"].startswith("sm_")
    }


def gpu_section_bytes(library):
    table = subprocess.check_output(["readelf", "-SW", library], text=True)
    rows = re.findall(r"\] (?:\.nv_fatbin|__nv_relfatbin|\.hip_fatbin) +\w+ +\w+ \w+ (\w+)", table)
    return sum(int(size, 16) for size in rows)
