#include "modules/launcher/shortcut.hpp"

#include "modules/fastpath/answer_once.hpp"
#include "modules/launcher/conditions.hpp"
#include "util/fields.hpp"

namespace hawk::launcher {
namespace {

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

std::optional<Record> take_shortcut(Session& session, const Strings& argv) {
  const auto key = fastpath::find_answer(session, question_for(argv));
  LocalCache& cache = session.cache({});
  auto value = key ? cache.get(*key) : std::nullopt;
  auto record = value ? decode_without_inputs(std::move(*value)) : std::nullopt;
  if (!key || !record || !unmet_conditions(session.system, *record).empty()) return std::nullopt;
  cache.touch(*key);
  return record;
}

void leave_shortcut(Session& session, const Strings& argv, const Evidence& evidence,
                    const std::string& entry_key) {
  fastpath::keep_answer(session, question_for(argv), evidence, entry_key);
}

}  // namespace hawk::launcher
