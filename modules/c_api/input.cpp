#include "modules/c_api/input.hpp"

#include <algorithm>
#include <cstring>

#include "hawk/config.hpp"
#include "util/limits.hpp"
#include "util/text.hpp"

namespace hawk::c_api {
namespace {

// These limits are far above real values, but below what an uninitialised field is likely to hold.
constexpr std::size_t most_struct_bytes = 4096, most_items = 1 << 20;

[[noreturn]] void refuse(const std::string& why) {
  throw Error(ErrorKind::usage, why);
}

// `least` is the size of the struct's first version. Fields that the caller's version lacks are
// zeroed.
template <class Struct>
Struct copy_of(const Struct* given, std::size_t least, std::string_view name) {
  const std::size_t size = required(given, name)->size;
  if (size < least || size > most_struct_bytes) {
    refuse(std::string(name) + ".size is " + std::to_string(size) +
           "; set it to the struct's sizeof");
  }
  const std::string_view bytes(reinterpret_cast<const char*>(given), size);
  if (bytes.find_first_not_of('\0', sizeof(Struct)) != bytes.npos) {
    refuse(std::string(name) + " sets a field that hawk " + std::string(version()) + " lacks");
  }
  Struct copy{};
  std::memcpy(&copy, given, std::min(size, sizeof copy));
  return copy;
}

template <class T, class Action>
void for_each_item(const T* items, std::size_t count, std::string_view name, const Action& action) {
  if (count > most_items) {
    refuse(std::string(name) + " has a count of " + std::to_string(count) + ", and the limit is " +
           std::to_string(most_items));
  }
  if (count > 0) required(items, name);
  for (std::size_t i = 0; i < count; ++i) {
    try {
      action(items[i]);
    } catch (const Error& error) {
      throw Error(error.kind(), std::string(name) + "[" + std::to_string(i) + "]: " + error.what());
    }
  }
}

Settings read_settings(const hawk_pair_t* pairs, std::size_t count, std::string_view name) {
  std::map<std::string, Strings> lists;
  for_each_item(pairs, count, name, [&](const hawk_pair_t& pair) {
    lists[required(pair.name, "name")].emplace_back(required(pair.value, "value"));
  });
  Settings settings;
  for (auto& [setting, items] : lists) settings.emplace(setting, std::move(items));
  return settings;
}

std::string read_bytes(const hawk_file_t& file) {
  if (file.length > limits::source_bytes) {
    throw Error(ErrorKind::input, "length is " + std::to_string(file.length) +
                                      ", and the limit is " + std::to_string(limits::source_bytes));
  }
  return {required(file.bytes, "bytes"), file.length};
}

}  // namespace

ContextOptions read_options(const hawk_context_options_t* options) {
  if (!options) return {};
  const auto given =
      copy_of(options, offsetof(hawk_context_options_t, flags) + sizeof(std::uint64_t), "options");
  if (given.flags & ~std::uint64_t{HAWK_CONTEXT_IGNORE_ENVIRONMENT}) {
    refuse("options.flags has a flag that hawk " + std::string(version()) + " lacks");
  }
  return {read_settings(given.settings, given.setting_count, "options.settings"),
          given.project ? std::optional(config::read(given.project)) : std::nullopt,
          !(given.flags & HAWK_CONTEXT_IGNORE_ENVIRONMENT)};
}

Request read_request(const hawk_request_t* request) {
  const auto given =
      copy_of(request, offsetof(hawk_request_t, setting_count) + sizeof(std::size_t), "request");
  Request made{.name = given.name ? given.name : ""};
  for_each_item(given.sources, given.source_count, "request.sources", [&](const hawk_file_t& file) {
    Source& source = made.sources.emplace_back(Source{required(file.name, "name")});
    if (file.bytes || file.length > 0) source.bytes = read_bytes(file);
  });
  for_each_item(given.headers, given.header_count, "request.headers", [&](const hawk_file_t& file) {
    if (!made.headers.emplace(required(file.name, "name"), read_bytes(file)).second) {
      refuse(quote(file.name) + " is given twice");
    }
  });
  for_each_item(given.targets, given.target_count, "request.targets",
                [&](const char* target) { made.targets.emplace_back(required(target, "it")); });
  made.settings = read_settings(given.settings, given.setting_count, "request.settings");
  return made;
}

std::vector<Request> read_requests(const hawk_request_t* const* requests, std::size_t count) {
  std::vector<Request> made;
  for_each_item(requests, count, "requests",
                [&](const hawk_request_t* request) { made.push_back(read_request(request)); });
  return made;
}

Device read_device(const hawk_device_t& device) {
  const std::string_view target = required(device.target, "device.target");
  if (target == "host") return {};
  if (target != "cuda" && target != "hip") refuse(quote(target) + " is not host, cuda or hip");
  return {target == "cuda" ? Device::cuda : Device::hip, device.index};
}

std::pair<Launch, LaunchAttributes> read_launch(const hawk_launch_options_t* options) {
  const auto given =
      copy_of(options, offsetof(hawk_launch_options_t, flags) + sizeof(options->flags), "options");
  if (given.flags & ~std::uint64_t{HAWK_LAUNCH_COOPERATIVE | HAWK_LAUNCH_PDL}) {
    refuse("options sets a flag that hawk " + std::string(version()) + " lacks");
  }
  const auto size_of = [](const std::uint32_t* lengths) {
    return Dim3{lengths[0], std::max(lengths[1], 1U), std::max(lengths[2], 1U)};
  };
  Launch how{size_of(given.grid), size_of(given.block), size_of(given.cluster), given.shared_bytes,
             given.stream};
  if (how.grid.x == 0 || how.block.x == 0) refuse("a launch needs a grid and a block");
  if (given.device.target) how.device = read_device(given.device);
  return {how,
          {(given.flags & HAWK_LAUNCH_COOPERATIVE) != 0, (given.flags & HAWK_LAUNCH_PDL) != 0}};
}

std::vector<Argument> read_arguments(const hawk_memory_t* arguments, std::size_t count) {
  std::vector<Argument> values;
  for_each_item(arguments, count, "arguments", [&](const hawk_memory_t& each) {
    if (each.length > most_items)
      refuse("an argument has " + std::to_string(each.length) + " bytes");
    const auto* bytes = static_cast<const char*>(required(each.address, "an argument's address"));
    values.emplace_back(Bytes{{bytes, each.length}});
  });
  return values;
}

}  // namespace hawk::c_api
