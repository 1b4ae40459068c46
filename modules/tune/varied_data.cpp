#include "modules/tune/varied_data.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "modules/tune/floats.hpp"
#include "util/random.hpp"

namespace hawk::tuning {
namespace {

using enum DataSet;

// The item that makes up three quarters of the array, judged by a sample.
std::optional<std::string> dominant_item(std::string_view bytes, std::size_t size) {
  constexpr std::size_t sampled = 512;
  if (bytes.empty()) return std::nullopt;
  std::map<std::string_view, std::size_t> counts;
  std::uint64_t random_state = 0;
  for (std::size_t i = 0; i < sampled; ++i) {
    const auto item = bytes.substr(split_mix(random_state) % (bytes.size() / size) * size, size);
    if (++counts[item] == sampled * 3 / 4) return std::string(item);
  }
  return std::nullopt;
}

// The new numbers stay near the old, where the kernel is most likely to be meant to work. Integers
// may be indexes or lengths, so only zeros change, and only to ones.
std::optional<std::string> with_other_numbers(const DType& dtype, std::string bytes,
                                              std::uint64_t seed) {
  const auto floats = float_type_of(dtype);
  const DType type = floats.value_or(dtype);
  if (type.kind == DType::other || type.kind == DType::pointer) return std::nullopt;
  const auto dominant = dominant_item(bytes, dtype.bytes);
  if (!dominant) return std::nullopt;
  const auto first = read_number(type, *dominant, 0);
  const bool may_be_a_switch = !floats || bytes.size() == dtype.bytes;
  if (!std::isfinite(first) || (may_be_a_switch && first != 0)) return std::nullopt;
  for (std::size_t at = 0; at < bytes.size(); at += dtype.bytes) {
    if (bytes.compare(at, dtype.bytes, *dominant) != 0) continue;
    for (std::size_t part = 0; part < dtype.bytes / type.bytes; ++part) {
      const double fraction = static_cast<double>(split_mix(seed)) * 0x1p-64;
      const long double integer = at == 0 || fraction < 0.75 ? 1 : 0;
      write_number(type, &bytes[at], part,
                   floats ? (first == 0 ? 1 : first) * (1 + fraction) / 2 : integer);
    }
  }
  return bytes;
}

class Variation {
 public:
  Variation(const SavedArrays& arrays, const std::function<bool()>& record)
      : arrays_(arrays), record_(record) {}

  void vary_uniform_arrays() {
    for (const auto i : arrays_.positions()) {
      if (2 * arrays_.count_changed(given, i) > arrays_[i].shape.count()) continue;
      if (const auto bytes = with_other_numbers(arrays_[i].dtype, arrays_.before(given, i), i))
        vary(i, *bytes);
    }
    if (varied_.empty() || run()) return;
    restore_if([&](std::size_t i) { return !float_type_of(arrays_[i].dtype); });
    if (varied_.empty() || run()) return;
    restore_if([](std::size_t) { return true; });
  }

  // Some configs may count on an output that starts as zeros. So an output gets its own numbers
  // back, if the work still shows then.
  void restore_outputs() {
    std::map<std::size_t, std::size_t> changes;
    for (const auto i : varied_) changes[i] = arrays_.count_changed(varied, i);
    for (const auto& [i, with_variation] : changes) {
      if (with_variation == 0) continue;
      const auto bytes = arrays_.before(varied, i);
      restore(i);
      if (!run() || 4 * count_changed(i) < with_variation) vary(i, bytes);
    }
  }

  // An array that stays the same is an input, or an output that held the answer. Zeros tell which.
  void clear_stale_outputs(const std::vector<std::size_t>& compared) {
    if (!run()) return;
    auto unchanged = compared;
    std::erase_if(unchanged, [&](std::size_t i) {
      return varied_.contains(i) || arrays_[i].is_read_only || count_changed(i) > 0;
    });
    for (const auto i : unchanged) {
      const std::string zeros(arrays_[i].bytes(), '\0');
      if (arrays_.before(given, i) == zeros) continue;
      vary(i, zeros);
      if (!run() || count_changed(i) == 0) restore(i);
    }
  }

  bool finish() { return !varied_.empty() && run(); }

 private:
  // With nothing varied, the run on the given set has the answer.
  bool run() {
    if (!varied_.empty() && !works_) works_ = record_();
    return works_.value_or(true);
  }
  std::size_t count_changed(std::size_t i) const {
    return arrays_.count_changed(varied_.empty() ? given : varied, i);
  }

  void vary(std::size_t i, std::string_view bytes) {
    arrays_.set_before(varied, i, bytes);
    varied_.insert(i);
    works_.reset();
  }
  void restore(std::size_t i) {
    vary(i, arrays_.before(given, i));
    varied_.erase(i);
  }
  void restore_if(const std::function<bool(std::size_t)>& condition) {
    for (const auto i : arrays_.positions()) {
      if (varied_.contains(i) && condition(i)) restore(i);
    }
  }

  const SavedArrays& arrays_;
  const std::function<bool()>& record_;
  std::set<std::size_t> varied_;
  std::optional<bool> works_;  // It is unset until the arrays have been run as they are now.
};

}  // namespace

bool vary_data(const SavedArrays& arrays, const std::vector<std::size_t>& compared,
               const std::function<bool()>& record) {
  Variation variation(arrays, record);
  variation.vary_uniform_arrays();
  variation.restore_outputs();
  variation.clear_stale_outputs(compared);
  return variation.finish();
}

}  // namespace hawk::tuning
