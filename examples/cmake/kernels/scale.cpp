#include "factor.h"

extern "C" void scale(float* x, int count) {
  for (int i = 0; i < count; ++i) x[i] *= FACTOR;
}
