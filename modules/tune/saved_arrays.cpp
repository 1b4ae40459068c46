#include "modules/tune/saved_arrays.hpp"

#include <algorithm>
#include <utility>

#include "modules/runtime/driver.hpp"
#include "modules/runtime/layout.hpp"
#include "modules/runtime/pack.hpp"

namespace hawk::tuning {
namespace {

// Copies keep the alignment of the user's arrays, up to this many bytes.
constexpr std::uintptr_t kept_alignment = 256;

std::uintptr_t address_of(const Array& array) {
  return reinterpret_cast<std::uintptr_t>(array.data);
}

}  // namespace

// Arrays that overlap go into one block, so that their copies overlap too.
SavedArrays::SavedArrays(const std::string& folder, Job& job) : files_(folder), job_(job) {
  std::multimap<std::pair<int, std::uintptr_t>, std::size_t> in_order;
  for (std::size_t i = 0; i < job.arguments.size(); ++i) {
    const Array* array = runtime::array_in(job.arguments[i]);
    if (!array) continue;
    const bool is_strided = std::holds_alternative<Bytes>(job.arguments[i]);
    if (const auto why = runtime::why_unusable(*array, array->device, is_strided); !why.empty()) {
      throw Error(ErrorKind::usage, "argument " + std::to_string(i + 1) + " " + why);
    }
    if (!is_strided) in_order.emplace(std::pair(array->device.target, address_of(*array)), i);
    positions_.push_back(i);
  }
  job.blocks.resize(job.arguments.size());
  std::string block;
  std::size_t count = 0;
  std::uintptr_t start = 0;
  const auto finish_block = [&] {
    if (count > 0)
      write_file(files_.before_path(DataSet::given, count - 1), std::exchange(block, {}));
  };
  for (const auto& [place, i] : in_order) {
    auto& array = std::get<Array>(job.arguments[i]);
    if (count == 0 || address_of(array) < start || address_of(array) >= start + block.size()) {
      finish_block();
      start = address_of(array) / kept_alignment * kept_alignment;
      ++count;
    }
    const auto offset = address_of(array) - start;
    block.resize(std::max(block.size(), offset + array.bytes()));
    runtime::copy(array, Array::of(&block[offset], array.bytes()));
    array.data = reinterpret_cast<void*>(offset);  // NOLINT(performance-no-int-to-ptr)
    job.blocks[i] = count - 1;
  }
  finish_block();
  // A strided array is only read, so a contiguous copy gives the same results.
  for (const auto i : positions_) {
    if (std::holds_alternative<Array>(job.arguments[i])) continue;
    const Array strided = *runtime::array_in(job.arguments[i]);
    write_file(files_.before_path(DataSet::given, count), runtime::content_of(job.arguments[i]));
    job.arguments[i] = Array{nullptr, strided.dtype, strided.shape, strided.device, true};
    job.blocks[i] = count++;
  }
}

std::size_t SavedArrays::offset_of(std::size_t position) const {
  return address_of((*this)[position]);
}

std::string SavedArrays::before(DataSet set, std::size_t position) const {
  const auto block = files_.before(set, job_.blocks[position]);
  return std::string(block.bytes().substr(offset_of(position), (*this)[position].bytes()));
}

std::string SavedArrays::after(DataSet set, std::size_t position) const {
  const auto block = files_.after(set, job_.blocks[position]);
  return std::string(block.bytes().substr(offset_of(position), (*this)[position].bytes()));
}

void SavedArrays::patch(const MappedFile& block, std::size_t position, std::string_view bytes,
                        const std::string& path) const {
  write_file(path, std::string(block.bytes()).replace(offset_of(position), bytes.size(), bytes));
}

void SavedArrays::set_before(DataSet set, std::size_t position, std::string_view bytes) const {
  const auto block = job_.blocks[position];
  patch(files_.before(set, block), position, bytes, files_.before_path(set, block));
}

void SavedArrays::set_after(DataSet set, std::size_t position, std::string_view bytes) const {
  const auto block = job_.blocks[position];
  patch(files_.after(set, block), position, bytes, files_.after_path(set, block));
}

std::size_t SavedArrays::count_changed(DataSet set, std::size_t position) const {
  const auto block = job_.blocks[position];
  if (!status_of(files_.after_path(set, block))) return 0;
  const auto old_block = files_.before(set, block), new_block = files_.after(set, block);
  const Array& array = (*this)[position];
  const std::size_t size = array.dtype.bytes, start = offset_of(position);
  std::size_t changed = 0;
  for (auto at = start; at < start + array.bytes(); at += size) {
    changed += old_block.bytes().substr(at, size) != new_block.bytes().substr(at, size);
  }
  return changed;
}

}  // namespace hawk::tuning
