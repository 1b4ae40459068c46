#pragma once

#include <string>
#include <string_view>

namespace hawk::cli {

/// What `hawk --help` starts with.
inline constexpr const char* summary =
    R"(hawk is a compiler cache for CUDA, HIP and C++. Put it before a build or a program:

  hawk run -- cmake --build build
  hawk run -- python serve.py
)";

/// The end of a command's help. `command` is its words, such as "cache prune", and empty for hawk.
std::string examples_of(std::string_view command);

}  // namespace hawk::cli
