#include "modules/launcher/shortcut.hpp"

#include "modules/fastpath/answer_once.hpp"
#include "modules/launcher/conditions.hpp"
#include "util/fields.hpp"

namespace hawk::launcher {
namespace {

constexpr std::uint8_t key_tag = 1, name_tag = 2, path_tag = 3;

std::string question_for(const Strings& argv) {
  Sha256 question;
  question.add_field("command");
  for (const auto& word : argv) question.add_field(word);
  return question.finish();
}

// A record starts with its inputs, and decoding those would be a fifth of a hit.
std::optional<Record> decode_without_inputs(std::string value) try {
  constexpr std::uint8_t input_tag = 1;
  std::size_t length = 0;
  for (FieldReader field(value); field.next() && field.tag() == input_tag;) {
    length += field.whole().size();
  }
  value.erase(0, length);
  return decode(std::move(value));
} catch (const UnreadableRecord&) {
  return std::nullopt;
}

}  // namespace

std::optional<Replay> take_shortcut(Session& session, const Strings& argv) {
  const auto answer = fastpath::find_answer(session, question_for(argv));
  if (!answer) return std::nullopt;
  std::string key;
  Roots movable;
  for (FieldReader field(*answer); field.next();) {
    if (field.tag() == key_tag) key = field.text();
    if (field.tag() == name_tag) movable.push_back({std::string(field.text()), ""});
    if (field.tag() == path_tag && !movable.empty()) movable.back().path = field.text();
  }
  LocalCache& cache = session.cache({});
  auto record = decode_without_inputs(cache.get(key).value_or("?"));
  if (!record || !unmet_conditions(session.system, *record).empty()) return std::nullopt;
  cache.touch(key);
  return Replay{std::move(*record), std::move(movable)};
}

void leave_shortcut(Session& session, const Strings& argv, const Evidence& evidence,
                    const std::string& entry_key, const Roots& movable) {
  FieldWriter answer;
  answer.text(key_tag, entry_key);
  for (const Root& root : movable) {
    answer.text(name_tag, root.name);
    answer.text(path_tag, root.path);
  }
  fastpath::keep_answer(session, question_for(argv), evidence, answer.take());
}

}  // namespace hawk::launcher
