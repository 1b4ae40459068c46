/* With hawk installed: meson setup build && ninja -C build, then
 *   build/demo --save kernels && build/demo --prebuilt kernels */
#include <stdio.h>
#include <string.h>

#include "polynomial.h"

int main(int argc, char** argv) {
  const char* save = argc == 3 && strcmp(argv[1], "--save") == 0 ? argv[2] : NULL;
  const char* prebuilt = argc == 3 && strcmp(argv[1], "--prebuilt") == 0 ? argv[2] : NULL;
  if (argc > 1 && !save && !prebuilt) {
    fputs("usage: demo [--save DIR | --prebuilt DIR]\n", stderr);
    return 2;
  }
  const double coefficients[] = {2, -3, 0.5, 1};
  for (size_t count = 3; count <= 4; ++count) {
    polynomial* each = polynomial_new(coefficients, count, prebuilt);
    if (!each) return 1;
    printf("degree %zu at 3: %g (%s)\n", count - 1, polynomial_at(each, 3),
           polynomial_was_ready(each) ? "hit" : "compiled");
    const int failed = save && !polynomial_save(each, save);
    polynomial_free(each);
    if (failed) return 1;
  }
  return 0;
}
