#include "modules/checks/complaints.hpp"

#include "util/format.hpp"

namespace hawk::checks {

Budget::Budget(const ResolvedSettings& settings, const char* setting, Strings& complaints)
    : text_(settings.text(setting)),
      setting_(text_.empty() ? "" : settings.describe(setting)),
      complaints_(complaints) {}

void Budget::check(const std::string& title, const Kernel& kernel, std::optional<std::int64_t> used,
                   const char* what) {
  is_known_ |= used.has_value();
  if (text_.empty() || !used || *used <= std::stoll(text_)) return;
  complaints_.push_back(format_text("{}: {} has {} {} on {}, and {} allows {}", title,
                                    quote(kernel.name), *used, what, kernel.arch, setting_, text_));
}

std::optional<Warning> Budget::unchecked(const std::string& title) const {
  if (text_.empty() || is_known_) return std::nullopt;
  return Warning{"not-checked", setting_ + " was not checked for " + title +
                                    ", which holds no kernel whose final count is known"};
}

void check_size(const ResolvedSettings& settings, const std::string& title, std::uint64_t bytes,
                Strings& complaints) {
  const auto& text = settings.text("max_size");
  if (text.empty() || bytes <= settings.bytes("max_size")) return;
  complaints.push_back(format_text("{} has {} bytes, and {} allows {}", title, bytes,
                                   settings.describe("max_size"), text));
}

std::optional<Error> error_of(Strings complaints) {
  constexpr std::size_t most_complaints = 10;
  if (complaints.empty()) return std::nullopt;
  if (const auto count = complaints.size(); count > most_complaints) {
    complaints.resize(most_complaints);
    complaints.push_back("and " + std::to_string(count - most_complaints) + " more");
  }
  return Error(ErrorKind::check, join(complaints, "\n"));
}

Strings split_patterns(std::string_view text) {
  std::string lines(text);
  int depth = 0;
  for (char& c : lines) {
    depth += (c == '<' || c == '(' || c == '[') - (c == '>' || c == ')' || c == ']');
    if (c == ',' && depth <= 0) c = '\n';
  }
  Strings patterns;
  for (const auto& line : split(lines, ";\r\n")) {
    if (!trim(line).empty()) patterns.emplace_back(trim(line));
  }
  return patterns;
}

}  // namespace hawk::checks
