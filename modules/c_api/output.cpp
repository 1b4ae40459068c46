#include "modules/c_api/output.hpp"

namespace hawk::c_api {
namespace {

constexpr bool is_same(ErrorKind kind, int number) {
  return static_cast<int>(kind) + 1 == number;
}
static_assert(is_same(ErrorKind::compile, HAWK_ERROR_COMPILE) &&
              is_same(ErrorKind::timeout, HAWK_ERROR_TIMEOUT) &&
              is_same(ErrorKind::check, HAWK_ERROR_CHECK) &&
              is_same(ErrorKind::usage, HAWK_ERROR_USAGE) &&
              is_same(ErrorKind::setting, HAWK_ERROR_SETTING) &&
              is_same(ErrorKind::input, HAWK_ERROR_INPUT) &&
              is_same(ErrorKind::toolchain, HAWK_ERROR_TOOLCHAIN) &&
              is_same(ErrorKind::cancelled, HAWK_ERROR_CANCELLED) &&
              is_same(ErrorKind::runtime, HAWK_ERROR_RUNTIME));

struct OwnedError : hawk_error_t {
  explicit OwnedError(Error its_error) : hawk_error_t(), error(std::move(its_error)) {
    size = sizeof(hawk_error_t);
    kind = static_cast<std::int32_t>(error.kind()) + 1;
    message = error.what();
    log = error.log().c_str();
  }

  const Error error;
};

// This error is static, so reporting it needs no allocation.
hawk_error_t out_of_memory = {sizeof(hawk_error_t), HAWK_ERROR_RUNTIME, "out of memory", ""};

hawk_kernel_t kernel_view(const Kernel& kernel) {
  return {.size = sizeof(hawk_kernel_t),
          .name = kernel.name.c_str(),
          .symbol = kernel.symbol.c_str(),
          .arch = kernel.arch.c_str(),
          .registers = kernel.registers.value_or(-1),
          .shared_bytes = kernel.shared_bytes.value_or(-1),
          .spill_bytes = kernel.spill_bytes.value_or(-1)};
}

hawk_change_t change_view(const Change& change) {
  return {change.what.c_str(), change.name.c_str(), change.old_value.c_str(),
          change.new_value.c_str()};
}

hawk_file_t extra_view(const std::pair<const std::string, std::string>& extra) {
  return {extra.first.c_str(), extra.second.c_str(), extra.second.size()};
}

}  // namespace

template <class Items, class Convert>
auto OwnedResult::array_of(const Items& items, const Convert& convert) {
  using Item = decltype(convert(*items.begin()));
  if (items.empty()) return static_cast<Item*>(nullptr);
  const auto array = std::make_shared<Item[]>(items.size());
  arrays_.push_back(array);
  Item* next = array.get();
  for (const auto& item : items) *next++ = convert(item);
  return array.get();
}

template <class Items, class Convert>
auto OwnedResult::pointers_to(const Items& items, const Convert& convert) {
  const auto* next = array_of(items, convert);
  return array_of(items, [&](const auto&) { return next++; });
}

hawk_entry_t OwnedResult::view_of(const std::string& target, const Entry& entry) {
  return {.size = sizeof(hawk_entry_t),
          .target = target.c_str(),
          .hit = entry.hit,
          .origin = entry.origin.c_str(),
          .binary = entry.binary.c_str(),
          .binary_length = entry.binary.size(),
          .extras = array_of(entry.extras, extra_view),
          .extra_count = entry.extras.size(),
          .key = entry.key.c_str(),
          .plugin = entry.plugin.c_str(),
          .toolchain = entry.toolchain.c_str(),
          .emit = entry.emit.c_str(),
          .images = array_of(entry.images, [](const std::string& image) { return image.c_str(); }),
          .image_count = entry.images.size(),
          .changed = array_of(entry.changed, change_view),
          .changed_count = entry.changed.size(),
          .kernels = pointers_to(entry.kernels, kernel_view),
          .kernel_count = entry.kernels.size(),
          .log = entry.log.c_str()};
}

OwnedResult::OwnedResult(Result its_result) : hawk_result_t(), result(std::move(its_result)) {
  size = sizeof(hawk_result_t);
  artifacts = pointers_to(result.artifacts, [&](const Artifact& artifact) {
    const auto entry_view = [&](const auto& each) { return view_of(each.first, each.second); };
    return hawk_artifact_t{sizeof(hawk_artifact_t), artifact.name.c_str(),
                           pointers_to(artifact.entries, entry_view), artifact.entries.size()};
  });
  artifact_count = result.artifacts.size();
  warnings = array_of(result.warnings, [](const Warning& warning) {
    return hawk_warning_t{warning.name.c_str(), warning.message.c_str()};
  });
  warning_count = result.warnings.size();
}

hawk_error_t* current_error() noexcept {
  try {
    try {
      throw;
    } catch (const Error& error) {
      return new OwnedError(error);
    } catch (const std::bad_alloc&) {
      return &out_of_memory;
    } catch (const std::exception& error) {
      return new OwnedError({ErrorKind::input, error.what()});
    } catch (...) {
      return new OwnedError({ErrorKind::runtime, "a plugin threw an exception of its own"});
    }
  } catch (...) {
    return &out_of_memory;
  }
}

void free_error(hawk_error_t* error) noexcept {
  if (error != &out_of_memory) delete static_cast<OwnedError*>(error);
}

}  // namespace hawk::c_api
