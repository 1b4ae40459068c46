#pragma once

#include "hawk/ext.hpp"

namespace hawk::fastpath {

/// A shortcut for the command's own use. It gives what `ask` gives, or what it gave when nothing
/// in its evidence was different. The context's next hit stores the answer.
std::string answer_once(Session& session, const std::string& question,
                        const std::function<std::string(Evidence&)>& ask);

/// The answer that was kept for this question and these settings, if its evidence still holds.
std::optional<std::string> find_answer(Session& session, const std::string& question);
/// Stores it when the session ends, unless the evidence is incomplete.
void keep_answer(Session& session, const std::string& question, const Evidence& evidence,
                 const std::string& answer);

}  // namespace hawk::fastpath
