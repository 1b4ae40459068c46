#pragma once

#include "build/step.hpp"

namespace hawk {

/// How a step that missed differs from the nearest earlier build of its kernel. Never empty.
std::vector<Change> explain_miss(const Step& step, FileView& files);

}  // namespace hawk
