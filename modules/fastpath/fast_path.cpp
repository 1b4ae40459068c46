// A shortcut is the answer that a request got, with the evidence of all that the answer rests on.
// While `stat` shows none of that changed, the pipeline would go the same way and hit, so it is
// skipped: no plugin is loaded, no setting resolved and no file read.
//
// In any doubt a shortcut is not taken, and the request goes the long way, which compares contents.
//
//   shortcut := 1:own_conditions [2:users_list] 3:toolchain_changed_ns 4:toolchain_list
//               5:used_key* 6:warning* 8:file* 9:missing* 7:artifact
//   answer   := 1:conditions 7:text
#include <algorithm>

#include "database/usage.hpp"
#include "exec/installation.hpp"
#include "modules/fastpath/answer_once.hpp"
#include "modules/fastpath/artifact_fields.hpp"
#include "modules/fastpath/conditions.hpp"
#include "modules/fastpath/recent.hpp"
#include "modules/fastpath/request_key.hpp"
#include "modules/fastpath/self_check.hpp"
#include "util/fields.hpp"

namespace hawk::fastpath {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A shortcut's key goes on with a hash of the request, and a list's with a hash of the list.
constexpr char shortcut_type = 's', conditions_type = 'c';

struct ShortcutTag {
  enum : std::uint8_t {
    own = 1,
    users,
    toolchain_changed,
    toolchain,
    used,
    warning,
    answer,
    file,
    missing
  };
};

// A packed output is stored a second time, and beside a large one a hit's other costs are small.
constexpr std::uint64_t most_shortcut_bytes = 4 << 20;
constexpr auto trust = 1s;
// A toolchain that changed more lately than this may be changing still, and gets no trust.
constexpr auto quiet = 5s;

// What the fast path keeps for one Context.
struct FastPathState {
  // The toolchain's files that have been checked within the last second.
  struct Trusted {
    std::mutex mutex;
    Clock::time_point until;
    std::shared_ptr<const Environment> environment;
    ListChecker lists;
  } trusted;
  std::mutex mutex;
  Digest options_digest;
  std::map<std::string, std::string> answers;  // Those of answer_once that are not yet stored.
};

FastPathState& state_of(const Session& session) {
  return session.services.module_state.get<FastPathState>();
}

// A shortcut that lists the inputs is longer, and so is kept apart from the plain one.
enum class Form : char { result = 'r', result_and_inputs = 'i', question = 'q' };

std::string key_of(const Session& session, Form form, std::string_view question) {
  FastPathState& state = state_of(session);
  Sha256 key;
  {
    const std::lock_guard lock(state.mutex);
    if (state.options_digest.empty()) state.options_digest = digest_of(session.options);
    key.add_field(own_file()).add(state.options_digest);
  }
  key.add(session.environment->settings_digest).add(std::string(1, static_cast<char>(form)));
  return shortcut_type + key.add(question).finish();
}

std::string key_of(const Session& session, const Request& request, bool with_inputs) {
  return key_of(session, with_inputs ? Form::result_and_inputs : Form::result,
                request_key(request));
}

std::string recent_key(std::uint64_t context_number, const Request& request) {
  return request_key(request).append(reinterpret_cast<const char*>(&context_number),
                                     sizeof context_number);
}

// Reads a shortcut field by field, and stops at the first that does not hold.
class Follower {
 public:
  Follower(Session& session, const Reader& reader, Recent* recent)
      : session_(session), environment_(*session.environment), reader_(reader), recent_(recent) {}

  std::optional<Artifact> follow(std::string_view shortcut) {
    for (FieldReader field(shortcut); field.next();) {
      if (field.tag() == ShortcutTag::answer) return decode_artifact(field.text(), reader_);
      if (!take(field)) break;
    }
    return std::nullopt;
  }

  std::vector<std::string_view> records;
  std::vector<Warning> warnings;
  BuildInputs inputs;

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
          const auto list = reader_.get(text);
          if (!list) return false;
          recent_->conditions += *list;
        }
        return session_.storage.module_state.get<ListChecker>().holds(std::string(text), reader_,
                                                                      environment_);
      case ShortcutTag::used:
        // It must not outlive its entries, or `explain` and `cache list` would disagree with it.
        return !text.starts_with(record_type::entry) || reader_.contains(text);
      case ShortcutTag::file:
        inputs.files.emplace_hint(inputs.files.end(), text);
        return true;
      case ShortcutTag::missing:
        inputs.missing.emplace_hint(inputs.missing.end(), text);
        return true;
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
    auto& trusted = state_of(session_).trusted;
    const std::lock_guard lock(trusted.mutex);
    if (const auto now = Clock::now();
        now >= trusted.until || trusted.environment->block != environment_.block) {
      trusted.lists = {};
      trusted.until = now + trust;
      trusted.environment = session_.environment;
    }
    if (recent_) recent_->trusted_until = trusted.until;
    return trusted.lists.holds(list, reader_, environment_);
  }

  Session& session_;
  const Environment& environment_;
  const Reader& reader_;
  Recent* recent_;
  bool is_quiet_ = false;
};

// An answer saves loading the plugins only if the build does too, so it is stored with a shortcut.
void store_answers(const Session& session, LocalCache& cache) {
  FastPathState& state = state_of(session);
  const std::lock_guard lock(state.mutex);
  for (auto& [key, value] : std::exchange(state.answers, {}))
    cache.put_deferred(key, std::move(value));
}

using Records = std::map<std::string, std::string>;

// Kernels that include the same headers share the record.
std::string add_list(Records& records, const std::set<Condition>& conditions) {
  auto list = encode_conditions(conditions);
  auto key = conditions_type + sha256(list);
  records[key] = std::move(list);
  return key;
}

FieldWriter encode_evidence(const Session& session, const Request& request,
                            const FastPath::Answer& answer, Records& lists) {
  const Evidence& evidence = answer.evidence;
  Strings paths;
  for (const auto& source : request.sources) {
    if (!source.bytes) paths.push_back(absolute_path(source.name.native(), session.system.cwd()));
  }
  std::set<Condition> of_sources, of_headers;
  for (const auto& condition : evidence.users) {
    const auto is_about = [&](const std::string& path) {
      return condition.name.starts_with(path) ||
             (condition.kind == Condition::folder && condition.name == parent_of(path));
    };
    const auto lies_in = [&](const auto& folder) { return stays_in(condition.name, folder.first); };
    if (std::ranges::none_of(paths, is_about)) {
      // A build system reruns hawk for any input that it was told of, even an immutable one.
      if (answer.inputs || std::ranges::none_of(answer.context.request.versions, lies_in))
        of_headers.insert(condition);
    } else {
      // The source's folder changes too often for its stamp to prove that a name is absent.
      of_sources.insert(condition.kind == Condition::absent_by_folder_stamp
                            ? Condition{condition.name, Condition::absent}
                            : condition);
    }
  }
  FieldWriter out;
  out.text(ShortcutTag::own, encode_conditions(of_sources));
  if (!of_headers.empty()) out.text(ShortcutTag::users, add_list(lists, of_headers));
  out.number(ShortcutTag::toolchain_changed, newest_change_ns(evidence.toolchain));
  out.text(ShortcutTag::toolchain, add_list(lists, evidence.toolchain));
  for (const auto& key : evidence.records) out.text(ShortcutTag::used, key);
  for (const auto& [name, message] : evidence.warnings) {
    out.fields(ShortcutTag::warning, FieldWriter().text(1, name).text(2, message));
  }
  return out;
}

// `inputs` is replaced, and not added to.
std::optional<Artifact> take_shortcut(Session& session, const Request& request,
                                      BuildInputs* inputs) try {
  const auto key = key_of(session, request, inputs != nullptr);
  const auto threads_key = recent_key(session.context_number, request);
  LocalCache& cache = session.cache(request);
  std::optional<Recent> recent;
  if (!inputs && is_repeated(threads_key)) {
    // Any write to the store ends it, so that uses are noted and evictions are seen.
    recent = {
        {}, encode_conditions({cache.is_unchanged()}), session.environment, Clock::now() + trust};
  }
  std::optional<Artifact> artifact;
  std::vector<Warning> warnings;
  Strings to_touch;
  cache.read([&](const Reader& reader) {
    Follower follower(session, reader, recent ? &*recent : nullptr);
    const auto shortcut = reader.get(key).value_or("");
    artifact = follower.follow(shortcut);
    warnings = std::move(follower.warnings);
    if (inputs) *inputs = std::move(follower.inputs);
    if (artifact && needs_touch(reader, key, cache.max_bytes())) {
      to_touch.assign(follower.records.begin(), follower.records.end());
      to_touch.push_back(key);
    }
  });
  if (!artifact) return std::nullopt;
  store_answers(session, cache);
  for (const auto& each : to_touch) cache.touch(each);
  for (const auto& each : warnings) session.diagnostics.warnings.add(each);
  if (recent && !cache.has_warned()) {
    drop_ignored(warnings, session.options, {&request, 1});
    recent->result = {{*artifact}, std::move(warnings)};
    keep_recent(threads_key, std::move(*recent));
  }
  return artifact;
} catch (const std::runtime_error&) {
  return std::nullopt;  // If it is a bad setting, the long way reports it.
}

// A file may have changed since the fast hit, or within the second for which the toolchain is
// trusted. So a difference is a fault only if a new Context takes the shortcut too.
void check_fast_hit(const Context& context, const Request& request, const Artifact& artifact,
                    const BuildInputs* inputs) {
  const auto difference = compare_with_long_way(context, request, artifact, inputs);
  if (difference.empty()) return;
  const Context untrusting(Session(context).options);
  Session session(untrusting);
  BuildInputs inputs_again;
  const auto again = take_shortcut(session, request, inputs ? &inputs_again : nullptr);
  if (!again ||
      compare_with_long_way(untrusting, request, *again, inputs ? &inputs_again : nullptr).empty())
    return;
  throw Error(ErrorKind::check,
              "a fast hit for " + quote(artifact.name) + " is wrong: " + difference);
}

std::optional<Artifact> find_shortcut(Session& session, const Request& request,
                                      BuildInputs* inputs) {
  BuildInputs own;
  auto artifact = take_shortcut(session, request, inputs ? &own : nullptr);
  if (!artifact) return std::nullopt;
  if (checks_fast_hits(*session.environment)) {
    check_fast_hit(session.context, request, *artifact, inputs ? &own : nullptr);
  }
  if (inputs) {
    inputs->files.merge(own.files);
    inputs->missing.merge(own.missing);
  }
  return artifact;
}

const Result* find_recent_result(const Context& context, std::uint64_t context_number,
                                 const Request& request) {
  const Environment& environment = *Environment::current();
  const auto key = recent_key(context_number, request);
  const Recent* recent = find_recent(key, environment);
  if (recent && checks_fast_hits(environment)) {
    // The check may replace what this thread has kept, so it gets a copy.
    check_fast_hit(context, request, Artifact(recent->result.artifacts.front()), nullptr);
    recent = find_recent(key, *Environment::current());
  }
  return recent ? &recent->result : nullptr;
}

// It is written when the call ends, unless that would mean waiting for a writer.
void store_shortcut(Session& session, const FastPath::Answer& answer) {
  const Request& request = answer.request;
  LocalCache& cache = session.cache(request);
  const auto most_bytes = std::min(most_shortcut_bytes, cache.max_bytes() / 64);
  std::string stored;
  cache.read([&](const Reader& reader) {
    Strings entries;
    for (const auto& key : answer.evidence.records) {
      if (key.starts_with(record_type::entry)) entries.push_back(key);
    }
    // A result that was too large to store has no entry.
    if (std::ranges::all_of(entries, [&](const auto& key) { return reader.contains(key); }))
      stored = encode_artifact(answer.artifact, entries, &reader, most_bytes);
  });
  if (stored.empty() || stored.size() > most_bytes) return;
  store_answers(session, cache);
  Records lists;
  FieldWriter out = encode_evidence(session, request, answer, lists);
  if (answer.inputs) {
    for (const auto& path : answer.inputs->files) out.text(ShortcutTag::file, path);
    for (const auto& path : answer.inputs->missing) out.text(ShortcutTag::missing, path);
  }
  cache.put_deferred(key_of(session, request, answer.inputs != nullptr),
                     out.text(ShortcutTag::answer, stored).take());
  for (auto& [key, list] : lists) {
    if (cache.get(key)) {
      cache.touch(key);
    } else {
      cache.put_deferred(key, std::move(list));
    }
  }
}

// The sources and the results' inputs are checked once more, and that gives their evidence. So it
// is the same for a hit and for what has just been compiled.
void complete_evidence(const FastPath::Answer& answer, InputChecker& checker) {
  const SystemView& system = answer.context.system;
  checker.system = system.with_users_paths();
  for (const SourceFile& source : answer.sources) {
    if (source.bytes) continue;
    // An object or an archive is data, which its stamp does not vouch for.
    const bool is_data = is_prebuilt(answer.context.request.plugins, source.name);
    if (is_data || checker.digest(absolute_path(source.name, source.dir)) != source.digest)
      system.mark_uncacheable();
  }
  for (const Job& job : answer.jobs) {
    for (const StepAction* action : job.actions()) {
      checker.system = system.with_users_paths(action->step.is_users());
      action->note_evidence(checker);
    }
  }
}

bool is_fetched(const Job& job) {
  return std::ranges::any_of(job.actions(), [](const StepAction* action) {
    return action->source == Action::Source::tier;
  });
}

void store_shortcuts(Session& session, std::span<const FastPath::Answer> answers) {
  const Span span(session.diagnostics, "leave shortcuts");
  InputChecker checker(answers.front().context.cache(), session.system);
  for (const auto& answer : answers) {
    LocalCache& cache = answer.context.cache();
    if (!answer.evidence.is_complete || !cache.can_store() || cache.has_failed()) continue;
    // A shortcut would cost a remote hit a second wait for the disk. The next hit leaves it.
    if (std::ranges::any_of(answer.jobs, is_fetched)) continue;
    complete_evidence(answer, checker);
    if (answer.evidence.is_complete) store_shortcut(session, answer);
  }
}

std::string encode_answer(const Evidence& evidence, const std::string& text) {
  auto conditions = evidence.toolchain;
  conditions.insert(evidence.users.begin(), evidence.users.end());
  return FieldWriter()
      .text(ShortcutTag::own, encode_conditions(conditions))
      .text(ShortcutTag::answer, text)
      .take();
}

std::optional<std::string> follow_answer(const Session& session, const std::string& stored) {
  for (FieldReader field(stored); field.next();) {
    if (field.tag() == ShortcutTag::answer) return std::string(field.text());
    if (!conditions_hold(field.text(), *session.environment)) break;
  }
  return std::nullopt;
}

constexpr FastPath shortcuts{find_recent_result, find_shortcut, store_shortcuts};

}  // namespace

extern constexpr Module module{.fast_path = &shortcuts};

std::string answer_once(Session& session, const std::string& question,
                        const std::function<std::string(Evidence&)>& ask) {
  const auto key = key_of(session, Form::question, question + request_key({}));
  // A damaged store is for the build to repair, and to warn of.
  const auto stored = Session(session.context).cache({}, false).get(key).value_or("");
  if (auto known = follow_answer(session, stored)) return std::move(*known);
  Evidence evidence;
  auto text = ask(evidence);
  if (evidence.is_complete) {
    FastPathState& state = state_of(session);
    const std::lock_guard lock(state.mutex);
    state.answers[key] = encode_answer(evidence, text);
  }
  return text;
}

std::optional<std::string> find_answer(Session& session, const std::string& question) {
  const auto key = key_of(session, Form::question, question);
  LocalCache& cache = session.cache({});
  auto answer = follow_answer(session, cache.get(key).value_or(""));
  if (answer) cache.touch(key);
  return answer;
}

void keep_answer(Session& session, const std::string& question, const Evidence& evidence,
                 const std::string& answer) {
  LocalCache& cache = session.cache({});
  if (!evidence.is_complete || !cache.can_store() || cache.has_failed()) return;
  cache.put_deferred(key_of(session, Form::question, question), encode_answer(evidence, answer));
}

}  // namespace hawk::fastpath
