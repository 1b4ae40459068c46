#include "modules/explain/other_machines.hpp"

#include "modules/explain/explain.hpp"

namespace hawk::explain {

Note::Note(const std::vector<Fact>& subject, std::vector<Fact> compared)
    : facts(std::move(compared)) {
  Sha256 hash;
  for (const auto& [what, its_name, value] : subject)
    hash.add_field(what).add_field(its_name).add_field(value);
  name = record_type::history + hash.finish();
  for (Fact& fact : facts) {
    // A variable that the user has passed on may hold a secret.
    if (fact.what == "environment") fact.value = short_hex(sha256(fact.value));
  }
}

bool is_of_machine(const Fact& fact) {
  return fact.what == "toolchain" || fact.what == "environment";
}

Note note_of_machine(std::vector<Fact> facts) {
  auto subject = facts;
  std::erase_if(subject, is_of_machine);
  std::erase_if(facts, std::not_fn(is_of_machine));
  return {subject, std::move(facts)};
}

void share_note(ActionCache& actions, const Note& note) {
  Record record;
  record.facts = note.facts;
  for (const auto& tier : actions.tiers()) tier->put(note.name, encode(record));
}

void compare_with_other_machines(ActionCache& actions, const std::vector<Unexplained>& misses) {
  if (misses.empty() || actions.tiers().empty()) return;
  Strings names;
  for (const Unexplained& miss : misses) names.push_back(miss.note.name);
  // Only the latest note is read, which takes one round trip for all the misses.
  actions.tiers().front()->get(names, [&](std::size_t index, std::string_view value) {
    const auto other = decode(std::string(value));
    if (!other) return true;
    auto changes = compare_facts(other->facts, misses[index].note.facts);
    if (!changes.empty()) misses[index].changes = std::move(changes);
    return true;
  });
}

}  // namespace hawk::explain
