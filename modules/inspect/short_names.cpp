#include "modules/inspect/short_names.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <unordered_map>

#include "gpu/kernels.hpp"

namespace hawk::inspection {
namespace {

constexpr std::string_view gap = "...";

bool is_in_word(unsigned char c) {
  return std::isalnum(c) || c >= 0x80;
}

// The stretches of a name that are kept.
class Abridgement {
 public:
  Abridgement(std::string_view name, std::size_t width) : name_(name), width_(width) {}

  // Keeps the stretch if there is room for it.
  bool keep(std::size_t start, std::size_t end) {
    const auto added = kept_.emplace(character_start(start), character_start(end));
    if (text().size() <= width_) return true;
    if (added.second) kept_.erase(added.first);
    return false;
  }

  void keep_word_at(std::size_t at) {
    constexpr std::size_t most_beside = 12;
    auto start = std::min(at, name_.size() - 1), end = start + 1;
    while (start > 0 && at - start < most_beside && is_in_word(name_[start - 1])) --start;
    while (end < name_.size() && end - at < most_beside && is_in_word(name_[end])) ++end;
    keep(start, end);
  }

  std::string text() const {
    std::string text;
    std::size_t at = 0;
    const auto skip_to = [&](std::size_t start) {
      if (start > at) text += start - at > gap.size() ? gap : name_.substr(at, start - at);
      at = std::max(at, start);
    };
    for (const auto& [start, end] : kept_) {
      skip_to(start);
      if (end > at) text += name_.substr(at, end - at);
      at = std::max(at, end);
    }
    skip_to(name_.size());
    return text;
  }

 private:
  std::size_t character_start(std::size_t at) const {
    while (at > 0 && at < name_.size() && (name_[at] & 0xC0) == 0x80) --at;
    return at;
  }

  std::string_view name_;
  std::size_t width_;
  std::set<std::pair<std::size_t, std::size_t>> kept_;
};

// `differences` are the places where the name first differs from another, the last first.
std::string shortened(std::string_view name,
                      const std::set<std::size_t, std::greater<>>& differences, std::size_t width) {
  if (name.size() <= width) return std::string(name);
  Abridgement kept(name, width);
  const auto head_end = std::min({name.find('<'), name.size() - 1}) + 1;
  const auto scope_end = name.substr(0, head_end).rfind("::");
  const auto own_start = scope_end == name.npos ? 0 : scope_end + 2;
  kept.keep(own_start, std::min(head_end, own_start + (width / 2)));
  for (const auto at : differences) kept.keep_word_at(at);
  for (auto end = width; end > 0 && !kept.keep(0, end);) --end;
  return kept.text();
}

// Adds, for each of the sorted names, where it differs from those that the loop has passed.
void add_differences(const std::vector<std::string_view>& sorted, bool is_forwards,
                     std::vector<std::set<std::size_t, std::greater<>>>& differences) {
  constexpr std::size_t most_kept = 8;
  std::vector<std::size_t> rising;
  for (std::size_t step = 1; step < sorted.size(); ++step) {
    const auto i = is_forwards ? step : sorted.size() - 1 - step;
    const auto own = sorted[i], neighbour = sorted[is_forwards ? i - 1 : i + 1];
    const std::size_t common = std::ranges::mismatch(own, neighbour).in1 - own.begin();
    while (!rising.empty() && rising.back() >= common) rising.pop_back();
    rising.push_back(common);
    const auto last = std::span(rising).last(std::min(rising.size(), most_kept));
    differences[i].insert(last.begin(), last.end());
  }
}

}  // namespace

Strings short_names(const Strings& names, std::size_t width) {
  const std::set<std::string_view> unique(names.begin(), names.end());
  const std::vector sorted(unique.begin(), unique.end());
  std::vector<std::set<std::size_t, std::greater<>>> differences(sorted.size());
  add_differences(sorted, true, differences);
  add_differences(sorted, false, differences);

  std::unordered_map<std::string_view, std::string> short_of;
  std::unordered_map<std::string, int> uses;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const auto text = shortened(sorted[i], differences[i], width);
    const int use = ++uses[text];
    short_of[sorted[i]] = use == 1 ? text : text + " #" + std::to_string(use);
  }
  Strings result;
  for (const auto& name : names) result.push_back(short_of.at(name));
  return result;
}

Strings distinct_names(const std::vector<const Kernel*>& kernels) {
  std::unordered_map<std::string_view, std::set<std::string_view>> symbols;
  for (const Kernel* kernel : kernels) symbols[kernel->name].insert(kernel->symbol);
  Strings names;
  for (const Kernel* kernel : kernels) {
    auto name = kernel->name;
    if (symbols.at(name).size() > 1) {
      const auto whole = gpu::demangled(kernel->symbol);
      if (const auto at = whole.find(name + "("); at != whole.npos) name = whole.substr(at);
    }
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace hawk::inspection
