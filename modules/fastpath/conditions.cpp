#include "modules/fastpath/conditions.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "util/fields.hpp"

namespace hawk::fastpath {
namespace {

std::string_view folder_of(std::string_view path) {
  const auto slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash + 1);
}

// A folder is there if something in it is.
bool is_implied(const Condition& condition, const std::set<Condition>& all) {
  if (condition.kind != Condition::folder) return false;
  const auto inside = condition.name + "/";
  for (auto it = all.lower_bound({inside, {}}); it != all.end() && it->name.starts_with(inside);
       ++it) {
    if (it->kind != Condition::absent && it->kind != Condition::link) return true;
  }
  return false;
}

// Lists are sorted by folder, and the kernel is spared the walk to one that holds many of the
// paths.
class PathChecker {
 public:
  // `path` is followed by a NUL.
  bool stat(std::string_view path, struct stat& status) {
    const auto folder = folder_of(path);
    if (folder != folder_) {
      folder_ = folder;
      handle_ = Fd();
      visits_ = 0;
    }
    if (++visits_ == 4 && !folder.empty()) {
      handle_ = Fd(::open(std::string(folder).c_str(), O_PATH | O_CLOEXEC));
    }
    const bool is_near = handle_ && path.size() > folder.size();
    return ::fstatat(is_near ? handle_.get() : AT_FDCWD, &path[is_near ? folder.size() : 0],
                     &status, 0) == 0;
  }

  // Null if the path's folder is gone.
  const Stamp* stamp_of_folder(std::string_view path) {
    if (const auto folder = folder_of(path); folder != stamped_) {
      stamped_ = folder;
      const auto status = status_of(std::string(folder));
      stamp_ = status ? std::optional(Stamp::of(*status)) : std::nullopt;
    }
    return stamp_ ? &*stamp_ : nullptr;
  }

 private:
  std::string_view folder_, stamped_;
  Fd handle_;
  int visits_ = 0;
  std::optional<Stamp> stamp_;
};

bool holds_now(const FieldReader& field, const Environment& environment, PathChecker& paths) {
  const auto end = field.text().find('\0');
  if (end == std::string_view::npos) return false;
  const auto name = field.text().substr(0, end), expected = field.text().substr(end + 1);
  struct stat status;
  switch (field.tag()) {
    case Condition::stamp:
      return paths.stat(name, status) && Stamp::of(status).bytes() == expected;
    case Condition::folder:
      return paths.stat(name, status) && S_ISDIR(status.st_mode);
    case Condition::absent_by_folder_stamp: {
      const Stamp* folder = paths.stamp_of_folder(name);
      return folder && (folder->bytes() == expected || !paths.stat(name, status));
    }
    case Condition::absent:
      return !paths.stat(name, status);
    case Condition::links:
      return real_path(std::string(name)) == expected;
    case Condition::link:
      return link_text(std::string(name)) == expected;
    case Condition::text:
      return read_start(std::string(name)) == expected;
    case Condition::variable: {
      const auto value = environment.find(name);
      return value ? expected.starts_with('=') && expected.substr(1) == *value : expected.empty();
    }
    default:
      return false;
  }
}

}  // namespace

std::string encode_conditions(const std::set<Condition>& conditions) {
  std::vector<const Condition*> needed;
  for (const auto& condition : conditions) {
    if (!is_implied(condition, conditions)) needed.push_back(&condition);
  }
  std::ranges::stable_sort(needed, {}, [](const Condition* each) { return folder_of(each->name); });
  FieldWriter out;
  for (const Condition* each : needed) out.text(each->kind, each->name + '\0' + each->expected);
  return out.take();
}

std::uint64_t newest_change_ns(const std::set<Condition>& conditions) {
  std::uint64_t newest = 0;
  for (const auto& [name, kind, expected] : conditions) {
    if (kind != Condition::stamp && kind != Condition::absent_by_folder_stamp) continue;
    Stamp stamp;
    std::memcpy(&stamp, expected.data(), sizeof stamp);
    newest = std::max(newest, stamp.changed_ns);
  }
  return newest;
}

bool conditions_hold(std::string_view list, const Environment& environment,
                     const std::unordered_set<std::string>& known) {
  PathChecker paths;
  for (FieldReader field(list); field.next();) {
    if (!known.empty() && known.contains(std::string(field.whole()))) continue;
    if (!holds_now(field, environment, paths)) return false;
  }
  return true;
}

bool ListChecker::holds(const std::string& key, const Reader& reader,
                        const Environment& environment) {
  if (lists_.contains(key)) return true;
  if (const auto earlier = std::exchange(latest_, {}); !earlier.empty()) {
    const auto checked = reader.get(earlier).value_or("");
    for (FieldReader field(checked); field.next();) known_.emplace(field.whole());
  }
  const auto list = reader.get(key);
  if (!list || !conditions_hold(*list, environment, known_)) return false;
  lists_.insert(latest_ = key);
  return true;
}

}  // namespace hawk::fastpath
