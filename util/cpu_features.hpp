// The instruction sets that host code was built for, and whether this CPU has them.
#pragma once

#include "util/text.hpp"

namespace hawk {

/// Those that a compiler's predefined macros announce, as in "avx2".
Strings cpu_features_in(std::string_view macros);
/// Those that this CPU lacks. A name that hawk does not know is passed over.
Strings missing_cpu_features(const Strings& features);
/// Why this CPU cannot run code for an ELF machine that needs these features. Empty if it can.
std::string cpu_misfit(int machine, std::string_view features);

}  // namespace hawk
