#include "modules/runtime/host_call.hpp"

#include <ffi.h>

#include <algorithm>
#include <chrono>

#include "modules/runtime/numbers.hpp"
#include "modules/runtime/private_copies.hpp"
#include "util/parallel.hpp"

namespace hawk::runtime {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// A thread is woken only for this much work, which is several times what waking it costs.
constexpr Seconds share = std::chrono::microseconds(50);
// Pieces start at multiples of this, so that two threads seldom write to one cache line.
constexpr std::size_t first_piece = 64, most_pieces_per_thread = 128;
constexpr std::size_t small_static_shape = 1024;

ffi_type* ffi_type_of(const Argument& argument) {
  const auto* value = std::get_if<Bytes>(&argument);
  if (!value) return &ffi_type_pointer;
  const auto size = value->bytes.size();
  if (value->kind == DType::other || value->kind == DType::bfloat) return nullptr;
  if (value->kind == DType::floating) {
    return size == sizeof(float)    ? &ffi_type_float
           : size == sizeof(double) ? &ffi_type_double
                                    : nullptr;
  }
  const bool is_signed = value->kind == DType::integer;
  if (size == 1) return is_signed ? &ffi_type_sint8 : &ffi_type_uint8;
  if (size == 2) return is_signed ? &ffi_type_sint16 : &ffi_type_uint16;
  if (size == 4) return is_signed ? &ffi_type_sint32 : &ffi_type_uint32;
  return size == 8 ? &ffi_type_uint64 : nullptr;
}

// What a sample costs depends on the kernel and its data, so the first samples are timed. Each
// range starts at a multiple of `grain`.
template <class Run>
void share_among_threads(std::size_t samples, std::size_t grain, const Run& run_range) {
  const auto run_piece = [&](std::size_t begin, std::size_t length) {
    const std::size_t end = std::min(samples, begin + length);
    run_range(begin, end);
    return end;
  };
  if (samples <= grain) return run_range(0, samples);
  const auto start = Clock::now();
  std::size_t done = 0;
  Seconds spent{};
  for (; done < samples && spent < share / 4; spent = Clock::now() - start) {
    done = run_piece(done, std::max(grain, 3 * done));
  }
  if (done == samples) return;
  const auto left = samples - done;
  const auto shares = static_cast<std::size_t>(spent / share * left / done);
  const std::size_t threads = shares < 2 ? 1 : std::min<std::size_t>(shares, default_threads());
  const auto pieces = threads == 1 ? 1 : std::min(shares, threads * most_pieces_per_thread);
  const auto length = ((left / pieces / grain) + 1) * grain;
  parallel_for((left + length - 1) / length, threads,
               [&](std::size_t piece) { run_piece(done + (piece * length), length); });
}

}  // namespace

void HostEntryPoint::run(const Signature& signature, Packed& packed, const Launch&) const {
  const auto entry =
      reinterpret_cast<const char* (*)(const void*, long long, long long)>(handles_.function);
  const auto enter = [&](const void* arguments, std::size_t begin, std::size_t end) {
    if (const char* fault = entry(arguments, begin, end)) {
      throw Error(ErrorKind::runtime, signature.name + ": " + fault);
    }
  };
  if (!signature.has_reductions) {
    const auto run_range = [&](std::size_t begin, std::size_t end) {
      enter(packed.bytes.data(), begin, end);
    };
    const bool is_one_piece = signature.fixed_samples >= 0 && packed.samples <= small_static_shape;
    return share_among_threads(packed.samples, is_one_piece ? small_static_shape : first_piece,
                               run_range);
  }
  PrivateCopies copies(signature, packed);
  const auto length = copies.piece_length();
  share_among_threads(packed.samples, length, [&](std::size_t begin, std::size_t end) {
    for (; begin < end; begin += length)
      enter(copies.begin(begin / length), begin, std::min(end, begin + length));
  });
  copies.merge();
}

void HostEntryPoint::run(std::span<const Argument> arguments, const Launch&,
                         const LaunchAttributes&) const {
  std::vector<ffi_type*> types;
  std::vector<void*> values;
  for (const Argument& argument : arguments) {
    values.push_back(const_cast<char*>(bytes_of(argument).data()));
    if (types.emplace_back(ffi_type_of(argument))) continue;
    throw Error(ErrorKind::usage, name_ + ": argument " + std::to_string(types.size()) +
                                      " is no number, array or pointer; to pass a struct to a " +
                                      "host function by value, call its native address");
  }
  ffi_cif interface;
  if (ffi_prep_cif(&interface, FFI_DEFAULT_ABI, types.size(), &ffi_type_void, types.data()) !=
      FFI_OK) {
    throw Error(ErrorKind::usage, name_ + ": it cannot be called with these arguments");
  }
  ffi_call(&interface, reinterpret_cast<void (*)()>(handles_.function), nullptr, values.data());
}

}  // namespace hawk::runtime
