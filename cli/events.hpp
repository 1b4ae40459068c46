// What became of wrapped commands, for people and as JSON.
#pragma once

#include "cli/report.hpp"
#include "modules/launcher/events.hpp"

namespace hawk::cli {

std::string change_text(const Change& change);
Json changes_json(const std::vector<Change>& changes);
std::string utc_text(std::chrono::system_clock::time_point when);

/// One line, without a line break.
std::string summary_text(const launcher::Counters& counters);
Json counters_json(const launcher::Counters& counters);

/// Adds a row that starts with `first`, and an indented one for each reason.
void add_event_rows(const launcher::Event& event, Strings first, std::vector<Strings>& rows);
Json event_json(const launcher::Event& event);

}  // namespace hawk::cli
