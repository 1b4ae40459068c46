//   winner     := remembered
//   journal    := 1:default_binary 2:remembered*
//   remembered := 1:trial 2:binary 4:trial*
//   by_shape   := 1:(1:length* 2:config_item*)*
#include "modules/tune/tuning_store.hpp"

#include <algorithm>

#include "modules/tune/job.hpp"
#include "modules/tune/space.hpp"
#include "util/fields.hpp"

namespace hawk::tuning {
namespace {

constexpr std::size_t most_stored_trials = 1000, most_shapes = 64, most_hints = 3;

std::string encode_remembered(const Remembered& each) {
  FieldWriter out;
  out.text(1, encode(each.trial)).text(2, each.binary);
  for (const Trial& trial : each.trials | std::views::take(most_stored_trials))
    out.text(4, encode(trial));
  return out.take();
}

Remembered decode_remembered(std::string_view bytes) {
  Remembered each;
  for (FieldReader field(bytes); field.next();) {
    if (field.tag() == 1) each.trial = decode_trial(field.text());
    if (field.tag() == 2) each.binary = field.text();
    if (field.tag() == 4) each.trials.push_back(decode_trial(field.text()));
  }
  return each;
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

std::vector<std::pair<WinnersByShape::Lengths, Config>> WinnersByShape::read() const try {
  std::vector<std::pair<Lengths, Config>> winners;
  const auto stored = cache_.get(key_).value_or("");
  for (FieldReader winner(stored); winner.next();) {
    auto& [lengths, config] = winners.emplace_back();
    for (FieldReader field(winner.text()); field.next();) {
      if (field.tag() == 1) lengths.push_back(field.number());
      if (field.tag() == 2) config.merge(config_of({std::string(field.text())}));
    }
  }
  return winners;
} catch (const UnreadableRecord&) {
  return {};
}

std::vector<Config> WinnersByShape::nearest(const Lengths& lengths) const {
  auto winners = read();
  std::ranges::stable_sort(winners, {}, [&](const auto& winner) {
    double distance = 1;
    for (std::size_t i = 0; i < std::min(lengths.size(), winner.first.size()); ++i) {
      const auto [less, more] = std::minmax(lengths[i], winner.first[i]);
      distance *= (static_cast<double>(more) + 1) / (static_cast<double>(less) + 1);
    }
    return distance;
  });
  std::vector<Config> configs;
  for (const auto& [others, config] : winners) {
    if (configs.size() < most_hints && std::ranges::count(configs, config) == 0)
      configs.push_back(config);
  }
  return configs;
}

void WinnersByShape::add(const Lengths& lengths, const Config& config) const {
  auto winners = read();
  std::erase_if(winners, [&](const auto& winner) { return winner.first == lengths; });
  winners.emplace(winners.begin(), lengths, config);
  FieldWriter all;
  for (const auto& [its_lengths, its_config] : winners | std::views::take(most_shapes)) {
    FieldWriter winner;
    for (const auto length : its_lengths) winner.number(1, length);
    for (const auto& item : to_items(its_config)) winner.text(2, item);
    all.text(1, winner.take());
  }
  cache_.put({{key_, all.take()}});
}

}  // namespace hawk::tuning
