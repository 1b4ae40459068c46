// C = A B, for square row-major matrices whose size is a multiple of 64. Panels of B are packed,
// and a tile of C is summed in registers. hawk.toml lists the values to try for:
//
//   ROWS x VECTORS   the tile, in rows and in vectors of LANES floats
//   DEPTH x WIDTH    the block of B that is packed at a time
#include <cstring>

namespace {

using Lanes = float __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float))));
constexpr int columns = VECTORS * LANES;

void add_tile(int n, int depth, const float* a, const float* panel, float* c) {
  Lanes sums[ROWS][VECTORS] = {};
  for (int k = 0; k < depth; ++k) {
    const auto* b = reinterpret_cast<const Lanes*>(panel + (k * columns));
    for (int row = 0; row < ROWS; ++row) {
      for (int i = 0; i < VECTORS; ++i) sums[row][i] += a[(row * n) + k] * b[i];
    }
  }
  for (int row = 0; row < ROWS; ++row) {
    for (int i = 0; i < VECTORS; ++i) reinterpret_cast<Lanes*>(c + (row * n))[i] += sums[row][i];
  }
}

}  // namespace

extern "C" void gemm(int n, const float* a, const float* b, float* c) {
  alignas(64) float packed[DEPTH * WIDTH];
  std::memset(c, 0, sizeof(float) * n * n);
  for (int left = 0; left < n; left += WIDTH) {
    const int width = n - left < WIDTH ? n - left : WIDTH;
    for (int top = 0; top < n; top += DEPTH) {
      const int depth = n - top < DEPTH ? n - top : DEPTH;
      for (int j = 0; j < width; j += columns) {
        for (int k = 0; k < depth; ++k) {
          std::memcpy(packed + (j * depth) + (k * columns), b + ((top + k) * n) + left + j,
                      sizeof(float) * columns);
        }
      }
      for (int i = 0; i < n; i += ROWS) {
        for (int j = 0; j < width; j += columns) {
          add_tile(n, depth, a + (i * n) + top, packed + (j * depth), c + (i * n) + left + j);
        }
      }
    }
  }
}
