//   shortcut := 1:own_conditions [2:users_list] 3:toolchain_changed_ns 4:toolchain_list
//               5:used_key* 6:warning* 7:artifact
//   answer   := 1:conditions 7:text
#include "shortcut/shortcut.hpp"

#include <algorithm>

#include "cache/fields.hpp"
#include "cache/usage.hpp"
#include "settings/ignored.hpp"
#include "shortcut/answer_once.hpp"
#include "shortcut/artifact_fields.hpp"
#include "shortcut/question.hpp"
#include "shortcut/recent.hpp"

namespace hawk {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct ShortcutTag {
  enum : std::uint8_t { own = 1, users, toolchain_changed, toolchain, used, warning, answer };
};

// A packed output is stored a second time, and beside a large one a hit's other costs are small.
constexpr std::uint64_t most_shortcut_bytes = 4 << 20;
constexpr auto trust = 1s;
// A toolchain that changed more lately than this may be changing still, and gets no trust.
constexpr auto quiet = 5s;

std::string key_of(const Session& session, char form, std::string_view question) {
  Sha256 key;
  key.add_field(own_file())
      .add(session.state.options_digest)
      .add(session.environment.settings_digest);
  return record_type::shortcut + key.add({&form, 1}).add(question).finish();
}

// Reads a shortcut field by field, and stops at the first that does not hold.
class Follower {
 public:
  Follower(Session& session, const Transaction& txn, Recent* recent)
      : session_(session), environment_(session.environment), txn_(txn), recent_(recent) {}

  std::optional<Artifact> follow(std::string_view shortcut) {
    for (FieldReader field(shortcut); field.next();) {
      if (field.tag() == ShortcutTag::answer) return decode_artifact(field.text(), txn_);
      if (!take(field)) break;
    }
    return std::nullopt;
  }

  std::vector<std::string_view> records;
  std::vector<Warning> warnings;

 private:
  bool take(const FieldReader& field) {
    const auto text = field.text();
    if (field.tag() == ShortcutTag::users || field.tag() == ShortcutTag::toolchain ||
        field.tag() == ShortcutTag::used)
      records.push_back(text);
    switch (field.tag()) {
      case ShortcutTag::own:
        if (recent_) recent_->conditions += text;
        return conditions_hold(text, environment_);
      case ShortcutTag::toolchain_changed:
        is_quiet_ = std::chrono::nanoseconds(field.number()) + quiet <
                    std::chrono::system_clock::now().time_since_epoch();
        return true;
      case ShortcutTag::toolchain:
        if (is_quiet_) return is_trusted(std::string(text));
        [[fallthrough]];
      case ShortcutTag::users:
        if (recent_) {
          const auto list = txn_.get(text);
          if (!list) return false;
          recent_->conditions += *list;
        }
        return session_.checked_lists.holds(std::string(text), txn_, environment_);
      case ShortcutTag::used:
        // It must not outlive its entries, or `explain` and `cache list` would disagree with it.
        return !text.starts_with(record_type::entry) || !txn_.peek(text).empty();
      case ShortcutTag::warning: {
        auto [name, message, unused] = decode_texts(text);
        warnings.push_back({std::move(name), std::move(message)});
        return true;
      }
      default:
        return false;
    }
  }

  bool is_trusted(const std::string& list) {
    auto& trusted = session_.lasting().trusted;
    const std::lock_guard lock(trusted.mutex);
    if (const auto now = Clock::now();
        now >= trusted.until || trusted.environment->block != environment_.block) {
      trusted.lists = {};
      trusted.until = now + trust;
      trusted.environment = session_.snapshot;
    }
    if (recent_) recent_->trusted_until = trusted.until;
    return trusted.lists.holds(list, txn_, environment_);
  }

  Session& session_;
  const Environment& environment_;
  const Transaction& txn_;
  Recent* recent_;
  bool is_quiet_ = false;
};

// An answer saves loading the plugins only if the build does too, so it is stored with a shortcut.
void offer_answers(Session& session, Cache& cache) {
  const std::lock_guard lock(session.lasting().mutex);
  for (auto& [key, value] : std::exchange(session.lasting().answers, {}))
    cache.offer(key, std::move(value));
}

using Records = std::map<std::string, std::string>;

// Kernels that include the same headers share the record.
std::string add_list(Records& records, const std::set<Condition>& conditions) {
  auto list = encode_conditions(conditions);
  auto key = record_type::conditions + sha256(list);
  records[key] = std::move(list);
  return key;
}

FieldWriter encode_ledger(const Session& session, const Request& request, const Ledger& ledger,
                          Records& lists) {
  Strings paths;
  for (const auto& source : request.sources) {
    if (!source.bytes)
      paths.push_back(absolute_path(source.name.native(), session.environment.cwd));
  }
  std::set<Condition> of_sources, of_headers;
  for (const auto& condition : ledger.users) {
    const auto is_about = [&](const std::string& path) {
      return condition.name.starts_with(path) ||
             (condition.kind == Condition::folder && condition.name == parent_of(path));
    };
    const auto lies_in = [&](const std::string& dir) { return stays_in(condition.name, dir); };
    if (std::ranges::none_of(paths, is_about)) {
      if (std::ranges::none_of(ledger.immutable, lies_in)) of_headers.insert(condition);
    } else {
      // The source's folder changes too often to vouch for a name.
      of_sources.insert(condition.kind == Condition::vouched
                            ? Condition{condition.name, Condition::absent}
                            : condition);
    }
  }
  FieldWriter out;
  out.text(ShortcutTag::own, encode_conditions(of_sources));
  if (!of_headers.empty()) out.text(ShortcutTag::users, add_list(lists, of_headers));
  out.number(ShortcutTag::toolchain_changed, newest_change_ns(ledger.toolchain));
  out.text(ShortcutTag::toolchain, add_list(lists, ledger.toolchain));
  for (const auto& key : ledger.records) out.text(ShortcutTag::used, key);
  for (const auto& [name, message] : ledger.warnings) {
    out.fields(ShortcutTag::warning, FieldWriter().text(1, name).text(2, message));
  }
  return out;
}

}  // namespace

std::optional<Artifact> take_shortcut(Session& session, const Request& request) try {
  const auto key = key_of(session, 'r', question_of(request));
  const auto question = session.state.question(request);
  Cache& cache = session.cache(request);
  std::optional<Recent> recent;
  if (is_repeated(question)) {
    // Any write to the store ends it, so that uses are noted and evictions are seen.
    recent = {
        {}, encode_conditions({cache.is_unchanged()}), session.snapshot, Clock::now() + trust};
  }
  std::optional<Artifact> artifact;
  std::vector<Warning> warnings;
  Strings to_touch;
  cache.read([&](const Transaction& txn) {
    Follower follower(session, txn, recent ? &*recent : nullptr);
    artifact = follower.follow(txn.get(key).value_or(""));
    warnings = std::move(follower.warnings);
    if (artifact && needs_touch(txn, key, cache.max_bytes())) {
      to_touch.assign(follower.records.begin(), follower.records.end());
      to_touch.push_back(key);
    }
  });
  if (!artifact) return std::nullopt;
  offer_answers(session, cache);
  for (const auto& each : to_touch) cache.touch(each);
  for (const auto& each : warnings) session.warnings.add(each);
  if (recent && !cache.has_warned()) {
    drop_ignored(warnings, session.options, {&request, 1});
    recent->result = {{*artifact}, std::move(warnings)};
    keep_recent(question, std::move(*recent));
  }
  return artifact;
} catch (const std::runtime_error&) {
  return std::nullopt;  // If it is a bad setting, the long way reports it.
}

void offer_shortcut(Session& session, const Request& request, const Artifact& artifact,
                    const Ledger& ledger) {
  if (ledger.is_spoilt) return;
  Cache& cache = session.cache(request);
  Strings entries(ledger.records.begin(), ledger.records.end());
  std::erase_if(entries, [](const auto& key) { return !key.starts_with(record_type::entry); });
  std::string stored;
  cache.read([&](const Transaction& txn) { stored = encode_artifact(artifact, entries, txn); });
  if (stored.empty() || stored.size() > std::min(most_shortcut_bytes, cache.max_bytes() / 64))
    return;
  offer_answers(session, cache);
  Records lists;
  cache.offer(
      key_of(session, 'r', question_of(request)),
      encode_ledger(session, request, ledger, lists).text(ShortcutTag::answer, stored).take());
  for (auto& [key, list] : lists) {
    cache.get(key) ? cache.touch(key) : cache.offer(key, std::move(list));
  }
}

std::string answer_once(const Context& context, const std::string& question,
                        const std::function<std::string()>& ask) {
  Session session(context);
  const auto key = key_of(session, 'q', question + question_of({}));
  // A damaged store is for the build to mend, and to warn of.
  const auto stored = session.cache({}, false).get(key).value_or("");
  for (FieldReader field(stored); field.next();) {
    if (field.tag() == ShortcutTag::answer) return std::string(field.text());
    if (!conditions_hold(field.text(), session.environment)) break;
  }
  Ledger ledger;
  auto text = (Ledger::Scope(&ledger), ask());
  if (!ledger.is_spoilt) {
    const std::lock_guard lock(session.lasting().mutex);
    session.lasting().answers[key] =
        FieldWriter()
            .text(ShortcutTag::own, encode_conditions(ledger.toolchain))
            .text(ShortcutTag::answer, text)
            .take();
  }
  return text;
}

}  // namespace hawk
