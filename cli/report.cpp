#include "cli/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "util/text.hpp"

namespace hawk::cli {
namespace {

int exit_status(ErrorKind kind) {
  using enum ErrorKind;
  if (kind == usage || kind == setting || kind == input) return 2;
  return kind == toolchain ? 3 : 1;
}

bool put(std::FILE* stream, std::string_view text) {
  const bool is_written = std::fwrite(text.data(), 1, text.size(), stream) == text.size();
  if (!text.empty() && !text.ends_with('\n')) std::fputc('\n', stream);
  return std::fflush(stream) == 0 && is_written;
}

}  // namespace

void Report::warn(const std::vector<Warning>& more) {
  for (const auto& warning : more) {
    if (std::ranges::count(warnings, warning.message, &Warning::message) == 0)
      warnings.push_back(warning);
  }
}

int Report::print(bool as_json) {
  put(stderr, log);
  json["warnings"] = Json::array();
  for (const auto& [name, message] : warnings) {
    put(stderr, printable(fmt::format("hawk: warning: {} [{}]", message, name)));
    json["warnings"].push_back({{"name", name}, {"message", message}});
  }
  if (error) {
    json["error"] = {
        {"kind", to_string(error->kind())}, {"message", error->what()}, {"log", error->log()}};
  }
  if (!put(stdout, as_json ? json_text(json) : printable(text)) && !error) {
    error = Error(ErrorKind::input, "cannot write the result to standard output");
  }
  if (!error) return status;
  put(stderr, error->log());
  put(stderr, "hawk: error: " + replace_all(printable(error->what()), "\n", "\n  "));
  return exit_status(error->kind());
}

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; size >= 1024; ++prefix) size /= 1024;
  return fmt::format("{:.1f} {}iB", size, *prefix);
}

}  // namespace hawk::cli
