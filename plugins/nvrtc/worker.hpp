// The worker runs NVRTC in a process that can be stopped. Its commands:
//
//   worker describe LIBRARY
//     prints the version, then the compute capabilities
//   worker compile LIBRARY BUILTINS SOURCE TEXT COUNT NAME_EXPRESSION{COUNT} OPTION...
//     compiles the file TEXT under the name SOURCE; prints the log, and writes unit.ptx,
//     unit.cubin, unit.ltoir and unit.optixir as far as there are any, and the files below
#pragma once

namespace hawk::plugin::nvrtc {

/// This option and a file give NVRTC a header from memory, whose name is in FILE.name.
inline constexpr const char* header_option = "--hawk-header=";
/// The lowered names, one a line.
inline constexpr const char* names_file = "names";
/// The worker creates this file if a source or header names a time macro.
inline constexpr const char* clock_file = "clock";
/// The worker creates this file if a source or header names __BASE_FILE__.
inline constexpr const char* source_name_file = "base-file";

/// The worker's exit status.
enum WorkerStatus { done = 0, source_refused = 1, option_refused = 2, library_broken = 3 };

}  // namespace hawk::plugin::nvrtc
