#include "util/system_view.hpp"

#include "util/machine.hpp"

namespace hawk {

SystemView SystemView::recording_to(Evidence* evidence) const {
  SystemView view(*environment_, *files_);
  view.evidence_ = evidence;
  return view;
}

SystemView SystemView::with_users_paths(PathFilter is_users) const {
  SystemView view = recording_to(evidence_);
  view.is_users_ = std::move(is_users);
  return view;
}

SystemView SystemView::with_users_paths() const {
  return with_users_paths([](const std::string&) { return true; });
}

std::vector<std::pair<std::string_view, std::string_view>> SystemView::hawk_variables() const {
  std::vector<std::pair<std::string_view, std::string_view>> found;
  const auto& all = environment_->variables;
  for (auto it = all.lower_bound("HAWK_"); it != all.end() && it->first.starts_with("HAWK_");
       ++it) {
    found.emplace_back(*it);
  }
  return found;
}

std::optional<std::string_view> SystemView::find_variable(std::string_view name) const {
  const auto value = environment_->find(name);
  if (is_recording()) {
    note({std::string(name), Condition::variable, value ? "=" + std::string(*value) : ""});
  }
  return value;
}

std::string SystemView::variable(std::string_view name) const {
  return std::string(find_variable(name).value_or(""));
}

std::string SystemView::variable_for_tool(std::string_view name) const {
  if (!name.ends_with("PATH")) return variable(name);
  auto folders = split(variable(name), ":");
  for (auto& folder : folders) {
    if (!folder.starts_with('$')) folder = absolute_path(folder, cwd());
  }
  return join(folders, ":");
}

std::string SystemView::find_program(std::string_view name) const {
  const bool has_folder = holds(name, "/");
  for (const auto& folder : has_folder ? Strings{cwd()} : split(variable("PATH"), ":")) {
    auto path = absolute_path(name, absolute_path(folder, cwd()));
    const auto found = status(path);
    if (found && found->type == FileStatus::regular && files_->is_executable(path)) return path;
  }
  return {};
}

// Each condition is recorded before the lookup that it covers, or from the result of that lookup.
// So a concurrent change can only make the condition fail.

std::optional<FileStatus> SystemView::status(const std::string& path) const {
  if (path.starts_with("/proc/")) {
    note_look(path);
    return files_->status(path);
  }
  auto found = files_->status(path);
  note_status(path, found);
  return found;
}

std::string SystemView::real_path(const std::string& path) const {
  note_look(path);
  auto real = files_->real_path(path);
  if (!real.empty() && real != path && !path.starts_with("/proc/")) {
    note({path, Condition::links, real});
  }
  return real;
}

std::string SystemView::link_text(const std::string& path) const {
  auto text = files_->link_text(path);
  note({path, Condition::link, text});
  return text;
}

Strings SystemView::list(const std::string& folder) const {
  note_look(folder, true);
  return files_->list(folder);
}

std::string SystemView::read(const std::string& path, std::uint64_t max_bytes,
                             std::string_view what) const {
  note_look(path);
  return files_->read(path, max_bytes, what);
}

std::string SystemView::boot_identity() const {
  note_machine();
  return hawk::boot_identity();
}

void SystemView::note_machine() const {
  for (const char* file : boot_identity_files) note_look(file);
}

// The stamp of a file in /proc does not show changes, so the file's text is recorded instead.
void SystemView::note_look(const std::string& path, bool is_listed) const {
  if (!is_recording()) return;
  if (path.starts_with("/proc/")) return note({path, Condition::text, read_start(path)});
  note_status(path, files_->status(path), is_listed);
}

void SystemView::note(Condition condition) const {
  if (!is_recording()) return;
  auto& conditions = is_users(condition.name) ? evidence_->users : evidence_->toolchain;
  conditions.insert(std::move(condition));
}

void SystemView::note_status(const std::string& path, const std::optional<FileStatus>& status,
                             bool is_listed) const {
  if (!is_recording()) return;
  if (!status) return note({path, Condition::absent});
  if (status->type == FileStatus::folder && !is_listed) return note({path, Condition::folder});
  if (!status->is_settled) return mark_uncacheable();
  note({path, Condition::stamp, std::string(status->stamp.bytes())});
}

void SystemView::note_warning(const Warning& warning) const {
  if (is_recording()) evidence_->warnings.push_back(warning);
}

void SystemView::note_record(const std::string& key) const {
  if (is_recording()) evidence_->records.insert(key);
}

void SystemView::note_all(const Evidence& earlier) const {
  if (!earlier.is_complete) mark_uncacheable();
  if (!is_recording()) return;
  evidence_->toolchain.insert(earlier.toolchain.begin(), earlier.toolchain.end());
  evidence_->records.insert(earlier.records.begin(), earlier.records.end());
  for (const auto& warning : earlier.warnings) note_warning(warning);
}

void SystemView::mark_uncacheable() const {
  if (evidence_) evidence_->is_complete = false;
}

}  // namespace hawk
