// A commit to the store would take longer than the hit that it counts. So each event is a line that
// is appended to a file, with tabs between these fields:
//
//   kind count microseconds_saved time reason label detail (what name old new)*
//
// When `events` is full it becomes `earlier`, and the one before that is merged into `totals`. So
// a process that opened the file just before it was renamed still counts.
#include "modules/launcher/events.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <charconv>

#include "hawk/ext.hpp"
#include "modules/launcher/interposing.hpp"
#include "util/limits.hpp"
#include "util/ownership.hpp"

namespace hawk::launcher {
namespace {

constexpr std::size_t most_changes = 8, most_field_bytes = 300, fixed_fields = 7;
constexpr std::uint64_t full_bytes = 1 << 20;
constexpr std::array file_names = {"/totals", "/earlier", "/events"};

std::string line_of(const Event& event) {
  Strings fields = {std::string(1, event.kind),
                    std::to_string(event.count),
                    std::to_string(event.saved.count()),
                    std::to_string(std::chrono::system_clock::to_time_t(event.time)),
                    event.reason,
                    event.kind == Event::hit ? "" : event.label,
                    event.detail};
  for (std::size_t i = 0; i < event.changed.size() && i < most_changes; ++i) {
    const auto& [what, name, before, now] = event.changed[i];
    fields.insert(fields.end(), {what, name, before, now});
  }
  for (auto& field : fields) {
    field = printable(field.substr(0, most_field_bytes));
    std::ranges::replace_if(field, [](char c) { return c == '\t' || c == '\n'; }, ' ');
  }
  // The break comes first too, so that a line which a full disk cut short spoils no other.
  return "\n" + join(fields, "\t") + "\t.\n";
}

template <class Number>
bool parse(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

std::optional<Event> parse_event(std::string_view line) {
  Strings fields;
  for (auto tab = line.find('\t'); tab != line.npos; tab = line.find('\t')) {
    fields.emplace_back(line.substr(0, tab));
    line.remove_prefix(tab + 1);
  }
  Event event;
  std::int64_t saved = 0;
  std::uint32_t time = 0;
  if (line != ".\n" || fields.size() < fixed_fields || !contains({"h", "p", "m", "t"}, fields[0]) ||
      !parse(fields[1], event.count) || !parse(fields[2], saved) || !parse(fields[3], time)) {
    return std::nullopt;
  }
  event.kind = static_cast<Event::Kind>(fields[0].front());
  event.saved = std::chrono::microseconds(saved);
  event.time = std::chrono::system_clock::from_time_t(time);
  event.reason = fields[4];
  event.label = fields[5];
  event.detail = fields[6];
  for (auto i = fixed_fields; i + 4 <= fields.size(); i += 4) {
    event.changed.push_back({fields[i], fields[i + 1], fields[i + 2], fields[i + 3]});
  }
  return event;
}

// One line for each kind and reason.
std::string merged(const std::vector<Event>& events) {
  std::map<std::pair<Event::Kind, std::string>, Event> totals;
  for (const Event& event : events) {
    const Event none{.kind = event.kind, .reason = event.reason, .count = 0};
    Event& total = totals.try_emplace({event.kind, event.reason}, none).first->second;
    total.count += event.count;
    total.saved += event.saved;
  }
  std::string text;
  for (const auto& [key, total] : totals) text += line_of(total);
  return text;
}

std::string cache_folder_of(const Context& context) {
  Session session(context);
  const auto location =
      locate_cache(session.resolve({}).settings.text("cache.dir"), session.system);
  return location.dir.empty() ? "" : StoreFolder(location.dir).path();
}

}  // namespace

void Event::add_detail(const std::string& more) {
  if (!more.empty()) detail += (detail.empty() ? "" : "; ") + more;
}

void Event::note_warnings(const std::vector<Warning>& warnings) {
  if (warnings.empty() || kind == hit || kind == passed_through) return;
  reason = warnings.front().name;
  detail = warnings.front().message;
}

Counters count(const std::vector<Event>& events) {
  Counters counters;
  for (const Event& event : events) {
    if (event.kind == Event::hit) counters.hits += event.count;
    if (event.kind == Event::partial_hit) counters.partial_hits += event.count;
    if (event.kind == Event::miss) counters.misses += event.count;
    if (event.kind == Event::passed_through) counters.passed_through[event.reason] += event.count;
    counters.saved += event.saved;
  }
  return counters;
}

std::optional<std::uint64_t> append_event(const std::string& file, const Event& event) {
  const Fd log(::open(file.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
  if (!log) return std::nullopt;
  const auto line = line_of(event);
  std::ignore = ::write(log.get(), line.data(), line.size());
  return std::max<off_t>(::lseek(log.get(), 0, SEEK_CUR), 0);
}

std::vector<Event> read_events(const std::string& file) {
  std::string text;
  try {
    text = read_file(file, limits::source_bytes, "the log");
  } catch (const Error&) {
    return {};
  }
  std::vector<Event> events;
  for (const auto line : lines_of(text)) {
    if (auto event = parse_event(line)) events.push_back(std::move(*event));
  }
  return events;
}

void count_event(Session& session, Event event) {
  event.note_warnings(session.warnings());
  if (const auto file = session.system.variable(RunLog::variable); !file.empty()) {
    append_event(file, event);
  }
  LocalCache& cache = session.cache({});
  if (cache.can_store()) EventLog(cache.folder()).add(event);
}

EventLog::EventLog(const Context& context) : EventLog(cache_folder_of(context)) {}

EventLog::EventLog(const std::string& cache_folder)
    : folder_(cache_folder.empty() ? "" : cache_folder + "/launcher") {}

void EventLog::add(const Event& event) const {
  const auto file = folder_ + "/events";
  auto size = append_event(file, event);
  if (!size && make_shared_folder(folder_)) {
    if (Fd(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) {
      give_to_folder_owner(file);
    }
    size = append_event(file, event);
  }
  if (size > full_bytes) rotate();
}

void EventLog::rotate() const try {
  const Fd lock(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const auto events = folder_ + "/events", earlier = folder_ + "/earlier",
             totals = folder_ + "/totals";
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) return;
  // Another process may have rotated it since.
  const auto status = status_of(events);
  if (!status || std::cmp_less_equal(status->st_size, full_bytes)) return;
  auto old = read_events(totals);
  std::ranges::move(read_events(earlier), std::back_inserter(old));
  replace_file(totals, {merged(old)});
  ::rename(events.c_str(), earlier.c_str());
} catch (const Error&) {
  return;  // The next event tries again.
}

std::vector<Event> EventLog::all() const {
  std::vector<Event> events;
  if (folder_.empty()) return events;
  for (const auto* name : file_names) {
    std::ranges::move(read_events(folder_ + name), std::back_inserter(events));
  }
  return events;
}

void EventLog::clear() const {
  if (folder_.empty()) return;
  remove_tree(folder_);
  if (status_of(folder_ + "/totals") || status_of(folder_ + "/earlier") || !all().empty()) {
    throw Error(ErrorKind::input, "cannot remove the counters in " + quote(folder_));
  }
}

}  // namespace hawk::launcher
