// Dot products as text: a line of hex words `a... b... c` is answered by a line with `d`.
#pragma once

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

/// What the lines hold.
struct LineFormats {
  Model model;
  Format b;
  /// If this is set, each line goes on with a semicolon, A's scales and B's scales.
  std::optional<Format> scales{};
  std::size_t block = 0;
};

/// Answers the lines of a file descriptor until it ends. `answer` is called before each wait for
/// more, and before an error is thrown for a bad line.
void answer_lines(const LineFormats& formats, int fd,
                  const std::function<void(const std::vector<std::string>& words)>& answer);

/// A program that answers such lines. It is run once for each batch, with `{input}` and `{output}`
/// in its arguments replaced by the formats, under the context's `timeout` and `max_memory`.
BlackBox command_box(const std::vector<std::string>& command, const Context& context);

}  // namespace hawk::tensorcore
