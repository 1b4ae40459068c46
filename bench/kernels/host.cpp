#include <cmath>

extern "C" void lengths(int n, const float* x, float* y) {
  for (int i = 0; i < n; ++i) y[i] = std::sqrt((x[i] * x[i]) + (y[i] * y[i]));
}
