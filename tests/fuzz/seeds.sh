# Fills the working directory with small binaries from the real compilers. Sourced by scripts/fuzz.
# shellcheck shell=bash
cat >k.cu <<'END'
__device__ int count;
template <class V> __global__ void kernel(V* out) { *out = count; }
template __global__ void kernel<int>(int*);
END
{ echo '#include <hip/hip_runtime.h>' && cat k.cu; } >k.hip
export HIP_PLATFORM=amd

nvcc k.cu -arch=sm_90a -cubin
nvcc k.cu -arch=sm_90a -ptx
for mode in none speed size; do
  nvcc k.cu -arch=sm_100f -fatbin -Xfatbin -compress-all --compress-mode=$mode -o $mode.fatbin
done
nvcc k.cu -arch=sm_80 -dc -Xcompiler -fPIC -o a-name-of-over-16-letters.o
nvcc -arch=sm_80 -dlink -Xcompiler -fPIC a-name*.o -o linked.o
g++ -shared -s -nostdlib -Wl,-z,noseparate-code a-name*.o linked.o -o linked.so
zstd -q k.cubin

hipcc k.hip --offload-arch=gfx90a:xnack+ --genco -o k.co
hipcc k.hip --offload-arch=gfx90a --genco --no-gpu-bundle-output -o k.hsaco
hipcc k.hip --offload-arch=gfx90a -c -o hip.o
hipcc k.hip --offload-arch=gfx90a -c -fgpu-rdc -o rdc.o
clang=(clang++-19 -x hip k.cu -nogpulib -nogpuinc -w --offload-arch=gfx942 -O2
  '-D__device__=__attribute__((device))' '-D__global__=__attribute__((global))')
"${clang[@]}" --cuda-device-only --offload-compress -o compressed.co
printf 'extern "C" int hipConfigureCall(int, int), hipLaunchByPtr(void*), hipSetupArgument(void*, long, long);' >launch.h
"${clang[@]}" -include launch.h -fno-hip-new-launch-api --offload-new-driver -fgpu-rdc -c -o new-driver.o

ar rc k.a a-name*.o linked.o
ar rcT thin.a hip.o

cat >spilling.cu <<'END'
__global__ void __launch_bounds__(1024, 2) spilling(volatile float* x) {
  __shared__ float tile[32];
  float v[36];
  for (int i = 0; i < 36; ++i) tile[i % 32] = v[i] = x[i];
  for (int i = 0; i < 36; ++i) x[i] = v[35 - i] + tile[(int)*v];
}
END
nvcc spilling.cu -arch=sm_90 -cubin
python3 - <<'END'
import zipfile
for name, method, limit in ("stored.whl", 0, 2**31), ("zip64.whl", 8, 0), ("k.whl", 8, 2**31):
    zipfile.ZIP64_LIMIT = limit
    with zipfile.ZipFile(name, "w", method) as wheel:
        for member in "k.cu", "k.ptx", "size.fatbin":
            wheel.write(member)
END
