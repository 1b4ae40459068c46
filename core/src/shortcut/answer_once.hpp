#pragma once

#include "hawk/context.hpp"

namespace hawk {

/// A shortcut for the command's own use: what `ask` gives, or gave when nothing that it looked at
/// was different. It may look only through the context, whose next hit stores the answer.
std::string answer_once(const Context& context, const std::string& question,
                        const std::function<std::string()>& ask);

}  // namespace hawk
