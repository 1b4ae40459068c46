#pragma once

#include "hawk/context.hpp"
#include "util/text.hpp"

namespace hawk::cli {

/// The rule, for Make and Ninja, that `outputs` are made from the inputs. It makes the folders of
/// the outputs and of `file`, where the rule is to be written. Throws an input error.
std::string depfile_text(const std::string& file, const Strings& outputs,
                         const BuildInputs& inputs);

}  // namespace hawk::cli
