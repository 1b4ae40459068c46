// NumPy's .npy files.
#pragma once

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

/// How to take a file's elements.
struct Reading {
  /// Integers and untyped bytes are words of this format, and floats are converted to it. By
  /// default the file's own.
  std::optional<Format> format{};
  bool may_round = false;        ///< Else a value that the format lacks is an error.
  const char* option = nullptr;  ///< The one that sets `format`, for messages.
};

/// The file is mapped, and copied only to convert it. Throws an input error that names the cause.
Tensor read_npy(const std::string& path, const Reading& reading);

/// Writes an fp32 or fp16 array in C order. A regular file is replaced whole or not at all.
void write_npy(const std::string& path, const Tensor& array);

}  // namespace hawk::tensorcore
