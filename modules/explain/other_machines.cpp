#include "modules/explain/other_machines.hpp"

#include "modules/explain/explain.hpp"

namespace hawk::explain {
namespace {

struct Note {
  std::string name;
  std::vector<Fact> facts{};
};

Note note_of(const std::vector<Fact>& facts) {
  Sha256 name;
  std::vector<Fact> of_machine;
  for (const auto& [what, its_name, value] : facts) {
    if (what == "toolchain") {
      of_machine.push_back({what, its_name, value});
    } else if (what == "environment") {
      // A variable that the user has passed on may hold a secret.
      of_machine.push_back({what, its_name, short_hex(sha256(value))});
    } else {
      name.add_field(what).add_field(its_name).add_field(value);
    }
  }
  return {record_type::history + name.finish(), std::move(of_machine)};
}

}  // namespace

void share_toolchain(ActionCache& actions, const std::vector<Fact>& facts) {
  for (const auto& tier : actions.tiers()) {
    Note note = note_of(facts);
    Record record;
    record.facts = std::move(note.facts);
    tier->put(note.name, encode(record));
  }
}

void compare_with_other_machines(ActionCache& actions, const std::vector<Unexplained>& misses) {
  if (misses.empty() || actions.tiers().empty()) return;
  std::vector<Note> notes;
  Strings names;
  for (const Unexplained& miss : misses)
    names.push_back(notes.emplace_back(note_of(miss.facts)).name);
  // Only the latest note is read, which takes one round trip for all the misses.
  actions.tiers().front()->get(names, [&](std::size_t index, std::string_view value) {
    const auto other = decode(std::string(value));
    auto changes = other ? compare_facts(other->facts, notes[index].facts) : std::vector<Change>();
    if (!changes.empty()) misses[index].changes = std::move(changes);
    return true;
  });
}

}  // namespace hawk::explain
