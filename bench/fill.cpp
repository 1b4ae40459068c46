// fill COUNT: builds that many distinct sources with the echo plugin, as HAWK_* says.
#include <cstdio>
#include <cstdlib>

#include "hawk/context.hpp"

int main(int argc, char** argv) try {
  const hawk::Context context;
  const long count = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
  for (long i = 0; i < count; ++i) {
    const auto name = std::to_string(i);
    context.build({.sources = {{name + ".echo", name + std::string(1500, '.')}}});
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
