//   winner     := remembered
//   journal    := 1:default_binary 2:remembered*
//   remembered := 1:trial 2:binary
#include "modules/tune/findings.hpp"

#include <thread>

#include "cache/fields.hpp"
#include "cache/record.hpp"
#include "modules/tune/job.hpp"

namespace hawk::tuning {
namespace {

std::string encode_remembered(const Remembered& each) {
  return FieldWriter().text(1, encode(each.trial)).text(2, each.binary).take();
}

Remembered decode_remembered(std::string_view bytes) {
  const auto texts = decode_texts(bytes);
  return {decode_trial(texts[0]), texts[1]};
}

}  // namespace

std::optional<Remembered> Findings::winner() const try {
  const auto stored = cache_.get(record_type::tuned + key_);
  return stored ? std::optional(decode_remembered(*stored)) : std::nullopt;
} catch (const UnreadableRecord&) {
  return std::nullopt;
}

void Findings::set_winner(const Remembered& winner) {
  cache_.put(
      {{record_type::tuned + key_, encode_remembered(winner)}, {record_type::journal + key_, ""}});
}

std::size_t Findings::resume(const Digest& default_binary) try {
  default_binary_ = default_binary;
  const auto journal = cache_.get(record_type::journal + key_).value_or("");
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

const Remembered* Findings::find(const Config& config) const {
  const auto found = trials_.find(config);
  return found == trials_.end() ? nullptr : &found->second;
}

void Findings::add(const Remembered& trial) {
  trials_[trial.trial.config] = trial;
  FieldWriter journal;
  journal.text(1, default_binary_);
  for (const auto& [config, each] : trials_) journal.text(2, encode_remembered(each));
  cache_.put({{record_type::journal + key_, journal.take()}});
}

FileLock Findings::lock(const std::function<bool()>& cancelled) const {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    if (auto held = cache_.try_lock(key_)) return std::move(*held);
    if (cancelled && cancelled()) throw Error(ErrorKind::cancelled, "cancelled");
  }
}

}  // namespace hawk::tuning
