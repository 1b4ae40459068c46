//   winner     := remembered
//   journal    := 1:default_binary 2:remembered*
//   remembered := 1:trial 2:binary
#include "modules/tune/tuning_store.hpp"

#include "hawk/ext.hpp"
#include "modules/tune/job.hpp"
#include "util/fields.hpp"

namespace hawk::tuning {
namespace {

std::string encode_remembered(const Remembered& each) {
  return FieldWriter().text(1, encode(each.trial)).text(2, each.binary).take();
}

Remembered decode_remembered(std::string_view bytes) {
  const auto texts = decode_texts(bytes);
  return {decode_trial(texts[0]), texts[1]};
}

std::optional<Remembered> readable_winner(std::string_view bytes) try {
  return decode_remembered(bytes);
} catch (const UnreadableRecord&) {
  return std::nullopt;
}

}  // namespace

SearchAction::SearchAction(const RequestContext& context, Digest digest, Holds holds,
                           std::function<Remembered()> search)
    : Action({winner_type, std::move(digest)},
             {.max_wait = context.settings().duration("timeout"),
              .is_unbounded = true,
              .is_forced = context.settings().is_on("force_autotune")}),
      context_(context),
      holds_(std::move(holds)),
      search_(std::move(search)) {}

bool SearchAction::find() {
  InputChecker checker(context_.cache(), context_.system);
  Action* const self = this;
  if (!context_.actions().look_up(*this, checker)) context_.actions().fetch({&self, 1}, true);
  return source != Source::none;
}

void SearchAction::publish(Remembered winner) {
  winner_ = std::move(winner);
  context_.actions().publish(*this);
}

bool SearchAction::accept(std::string value, Source, InputChecker&) {
  const auto winner = readable_winner(value);
  has_met_winner_ |= winner.has_value();
  if (!winner || !holds_(*winner)) return false;
  winner_ = *winner;
  return true;
}

bool SearchAction::compute() {
  winner_ = search_();
  return true;
}

std::vector<Put> SearchAction::records() {
  return {{key.name(), shared_value()}, {journal_type + key.digest, ""}};
}

std::string SearchAction::shared_value() {
  return encode_remembered(winner_);
}

std::size_t Journal::resume(const Digest& default_binary) try {
  default_binary_ = default_binary;
  const auto journal = cache_.get(key_).value_or("");
  for (FieldReader field(journal); field.next();) {
    if (field.tag() == 1 && field.text() != default_binary) break;
    if (field.tag() != 2) continue;
    auto each = decode_remembered(field.text());
    trials_[each.trial.config] = each;
  }
  return trials_.size();
} catch (const UnreadableRecord&) {
  return trials_.size();
}

const Remembered* Journal::find(const Config& config) const {
  const auto found = trials_.find(config);
  return found == trials_.end() ? nullptr : &found->second;
}

void Journal::add(const Remembered& trial) {
  trials_[trial.trial.config] = trial;
  FieldWriter journal;
  journal.text(1, default_binary_);
  for (const auto& [config, each] : trials_) journal.text(2, encode_remembered(each));
  cache_.put({{key_, journal.take()}});
}

}  // namespace hawk::tuning
