// Running a step's compiler, in a work folder laid out for it.
#pragma once

#include "build/step.hpp"

namespace hawk {

/// What a step gave.
struct Product {
  Record record;
  std::string doubt;  ///< Why it must not be stored. Empty if it may be.
};

/// Compiles or links, and records the inputs.
Product execute(const Step& step);
/// Has the plugin pack the units' blobs, if it does that.
std::vector<Blob> pack(const Plan& plan, std::vector<Step>& units);

/// A stored or fresh log, with the user's paths in place of the staged ones.
std::string log_for_user(const Step& step, std::string log);

}  // namespace hawk
