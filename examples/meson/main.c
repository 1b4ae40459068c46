#include <stdio.h>

void scale(float* x, int count);

/* What cuModuleLoadData takes. */
extern const unsigned char scale_cuda[];
extern const size_t scale_cuda_size;

int main(void) {
  float x[] = {1, 2, 3};
  scale(x, 3);
  printf("%g %g %g\n", x[0], x[1], x[2]);
#ifdef WITH_CUDA
  printf("a fatbin of %zu bytes, starting with %#x\n", scale_cuda_size, scale_cuda[0]);
#endif
  return 0;
}
