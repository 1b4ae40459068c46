#pragma once

#include "hawk/ext.hpp"

namespace hawk::fastpath {

/// A shortcut for the command's own use. It gives what `ask` gives, or what it gave when nothing
/// in its evidence was different. The context's next hit stores the answer.
std::string answer_once(Session& session, const std::string& question,
                        const std::function<std::string(Evidence&)>& ask);

}  // namespace hawk::fastpath
