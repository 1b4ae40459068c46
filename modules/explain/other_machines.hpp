// A key holds the toolchain, so a remote's entry for another toolchain is never even seen. Each
// compile therefore leaves a note there, under a name that is the same for all toolchains.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::explain {

struct Note {
  /// `subject` gives it its name, and `compared` is what a miss compares with its own.
  Note(const std::vector<Fact>& subject, std::vector<Fact> compared);

  std::string name;
  std::vector<Fact> facts;
};

/// Whether a fact is about the toolchain or the environment.
bool is_of_machine(const Fact& fact);
/// The note that compares only those of the facts.
Note note_of_machine(std::vector<Fact> facts);

/// Leaves the note in the tiers.
void share_note(ActionCache& actions, const Note& note);

/// A miss that this machine's own history does not explain.
struct Unexplained {
  Note note;
  std::vector<Change>& changes;
};
/// Replaces the changes of those whose note differs from the one that another machine left.
void compare_with_other_machines(ActionCache& actions, const std::vector<Unexplained>& misses);

}  // namespace hawk::explain
