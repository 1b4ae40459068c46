#include "modules/inspect/page.hpp"

#include <algorithm>
#include <array>

#include "gpu/read/scan.hpp"
#include "gpu/read/zip.hpp"
#include "modules/inspect/json.hpp"
#include "modules/inspect/short_names.hpp"
#include "util/files.hpp"

namespace hawk::inspection {
namespace {

constexpr std::size_t name_width = 100;

std::string_view page_file(std::string_view name) {
  static constexpr auto files = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "inspect_page.inc"
  });
  return std::ranges::find(files, name, [](const auto& file) { return file.first; })->second;
}

// A library can have 100,000 kernels with long names, so the rows are arrays and share their names.
void add_kernels(std::span<const KernelRow> rows, const Inventory& inventory, Json& data) {
  std::vector<const Kernel*> kernels;
  for (const KernelRow& row : rows) kernels.push_back(row.kernel);
  const auto names = distinct_names(kernels), shortened = short_names(names, name_width);
  std::unordered_map<std::string_view, std::size_t> numbers;
  auto name_list = Json::array(), row_list = Json::array();
  const auto count = [](std::optional<std::int64_t> value) {
    return value ? Json(*value) : Json();
  };
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto [number, is_new] = numbers.try_emplace(names[i], numbers.size());
    if (is_new) name_list.push_back(Json::array({names[i], shortened[i]}));
    const gpu::KernelUsage& kernel = *rows[i].kernel;
    auto occupancies = Json::object();
    for (const auto& [device, occupancy] : rows[i].occupancy)
      occupancies[device] = occupancy.percent();
    row_list.push_back(
        Json::array({number->second, rows[i].file - inventory.files.data(), kernel.arch,
                     count(kernel.registers), count(kernel.stack_bytes), count(kernel.shared_bytes),
                     kernel.stored_bytes, kernel.unpacked_bytes, occupancies}));
  }
  data["names"] = std::move(name_list);
  data["kernels"] = std::move(row_list);
}

// In `--html *.whl`, the shell makes the first wheel the page's name.
void refuse_to_replace_binary(const std::string& path) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown)) return;
  const MappedFile file(path, "the page");
  if (!file.bytes().starts_with('<') &&
      (gpu::is_zip(file.bytes()) || gpu::is_scannable(file.bytes()))) {
    throw Error(ErrorKind::usage, "the page would replace the binary " + quote(path));
  }
}

}  // namespace

void write_page(const Survey& survey, std::optional<std::size_t> most_kernels,
                const std::string& path) {
  refuse_to_replace_binary(path);
  const Inventory& inventory = *survey.inventory;
  Json data = describe(survey, 0);
  for (auto& device : data["devices"]) device.erase("missing");
  data["title"] = inventory.title();
  data["has_wheel"] = inventory.has_wheel;
  const auto rows = std::min(survey.kernels.size(), most_kernels.value_or(SIZE_MAX));
  add_kernels(std::span(survey.kernels).first(rows), inventory, data);
  // Without "<", no name can end the script element that holds the data.
  const auto text =
      replace_all(data.dump(-1, ' ', false, Json::error_handler_t::replace), "<", "\\u003c");
  auto page = replace_all(std::string(page_file("page.html")), "/*STYLE*/", page_file("page.css"));
  page = replace_all(std::move(page), "/*SCRIPT*/", page_file("page.js"));
  const std::string_view marker = "/*DATA*/", whole = page;
  const auto at = whole.find(marker);
  replace_file(path, {whole.substr(0, at), text, whole.substr(at + marker.size())});
}

}  // namespace hawk::inspection
