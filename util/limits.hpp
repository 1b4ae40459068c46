// Every size limit. docs/limits.md states them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hawk::limits {

inline constexpr std::uint64_t source_bytes = 256 << 20;
inline constexpr std::uint64_t project_file_bytes = 4 << 20;
inline constexpr std::size_t project_file_nesting = 16;
inline constexpr std::size_t log_bytes = 16 << 20;
inline constexpr std::size_t archs = 128;
inline constexpr std::size_t setting_bytes = 1 << 20;
inline constexpr std::size_t name_bytes = 200;
inline constexpr std::uint64_t image_bytes = std::uint64_t{4} << 30;
inline constexpr std::uint64_t zip_member_bytes = std::uint64_t{4} << 30;
inline constexpr std::uint64_t zip_bytes = std::uint64_t{16} << 30;
inline constexpr std::uint64_t remote_entry_bytes = 256 << 20;
inline constexpr std::uint64_t job_bytes = 1 << 30;
inline constexpr std::size_t sent_folder_entries = 30'000;
inline constexpr std::uint64_t sent_folder_bytes = 256 << 20;
inline constexpr std::size_t own_key_bytes = 1 << 20;
inline constexpr std::size_t own_value_bytes = 255 << 20;
inline constexpr std::uint64_t key_file_bytes = 1 << 20;
inline constexpr std::uint64_t array_bytes = std::uint64_t{64} << 30;
inline constexpr std::size_t dot_line_bytes = 16 << 20;
inline constexpr std::uint64_t watch_log_bytes = 1 << 30;

}  // namespace hawk::limits
