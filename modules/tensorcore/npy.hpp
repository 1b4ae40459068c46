// NumPy's .npy files.
#pragma once

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

/// How to interpret a file's elements.
struct Reading {
  /// Integers and untyped bytes are read as words of this format, and floats are converted to it.
  /// The default is the file's own format.
  std::optional<Format> format{};
  bool may_round = false;  ///< If false, a value that the format cannot hold exactly is an error.
  const char* option = nullptr;  ///< The name of the option that sets `format`, for messages.
};

/// The file is mapped, and copied only to convert it. Throws an input error that names the cause.
Tensor read_npy(const std::string& path, const Reading& reading);

/// Writes an array that is in C order. A regular file is replaced whole or not at all.
void write_npy(const std::string& path, const Tensor& array);

}  // namespace hawk::tensorcore
