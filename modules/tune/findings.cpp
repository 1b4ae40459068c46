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

std::optional<Remembered> readable_winner(std::string_view bytes) try {
  return decode_remembered(bytes);
} catch (const UnreadableRecord&) {
  return std::nullopt;
}

}  // namespace

bool Findings::find_winner(const std::function<bool(const Remembered&)>& holds) {
  bool has_any = false;
  const auto is_good = [&](std::string_view bytes) {
    const auto winner = readable_winner(bytes);
    has_any |= winner.has_value();
    return winner && holds(*winner);
  };
  const auto key = record_type::tuned + key_;
  if (const auto stored = cache_.get(key); stored && is_good(*stored)) return true;
  if (Tier* tier = setup_.tier()) {
    tier->get({key}, [&](std::size_t, std::string_view bytes) {
      if (!is_good(bytes)) return false;
      keep_winner(std::string(bytes));
      return true;
    });
  }
  return has_any;
}

void Findings::set_winner(const Remembered& winner) {
  const auto bytes = encode_remembered(winner);
  keep_winner(bytes);
  if (Tier* tier = setup_.tier()) tier->put(record_type::tuned + key_, bytes);
}

void Findings::keep_winner(std::string bytes) {
  cache_.put({{record_type::tuned + key_, std::move(bytes)}, {record_type::journal + key_, ""}});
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

void Findings::pause() const {
  if (setup_.session.is_cancelled()) throw Error(ErrorKind::cancelled, "cancelled");
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

FileLock Findings::lock() const {
  for (;; pause()) {
    if (auto held = cache_.try_lock(key_)) return std::move(*held);
  }
}

Tier::Lease Findings::lease() const {
  const auto end =
      std::chrono::steady_clock::now() + std::chrono::duration<double>(setup_.timeout_seconds);
  for (Tier* tier = setup_.tier(); tier && std::chrono::steady_clock::now() < end; pause()) {
    auto lease = tier->lease(record_type::tuned + key_);
    if (lease.state != Tier::Lease::busy) return lease;
  }
  return {};
}

}  // namespace hawk::tuning
