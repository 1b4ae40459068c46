#pragma once

#include "util/environment.hpp"
#include "util/evidence.hpp"
#include "util/file_system.hpp"

namespace hawk {

/// Planning must reach files and variables only through this class. A recording view notes each
/// lookup as a condition, which is what makes a fast hit sound. A view is cheap to copy. A
/// recording view must be used by only one thread.
class SystemView {
 public:
  using PathFilter = std::function<bool(const std::string&)>;

  /// Makes a view that does not record.
  explicit SystemView(const Environment& environment, const FileSystem& files = FileSystem::real())
      : environment_(&environment), files_(&files) {}

  /// Returns a view that records into `evidence`, or that does not record if `evidence` is null.
  SystemView recording_to(Evidence* evidence) const;
  SystemView unrecorded() const { return recording_to(nullptr); }
  /// Returns a view in which the paths that the filter accepts count as the user's. By default
  /// every path counts as the toolchain's.
  SystemView with_users_paths(PathFilter is_users) const;
  SystemView with_users_paths() const;
  bool is_users(const std::string& path) const { return is_users_ && is_users_(path); }
  bool is_recording() const { return evidence_ && evidence_->is_complete; }

  // `cwd` and `hawk_variables` record no condition, because both are in the key of every fast hit.
  const std::string& cwd() const { return environment_->cwd; }
  /// The variables whose names start with HAWK_.
  std::vector<std::pair<std::string_view, std::string_view>> hawk_variables() const;

  std::optional<std::string_view> find_variable(std::string_view name) const;
  /// Returns the variable's value, or "" if it is unset.
  std::string variable(std::string_view name) const;
  /// The value for a tool that runs in another folder. Relative items of a search path become
  /// absolute.
  std::string variable_for_tool(std::string_view name) const;
  /// Returns a program's absolute path, or "" if it is not found. A name without a slash is
  /// searched for on PATH.
  std::string find_program(std::string_view name) const;

  std::optional<FileStatus> status(const std::string& path) const;
  std::string real_path(const std::string& path) const;
  std::string link_text(const std::string& path) const;
  Strings list(const std::string& folder) const;
  std::string read(const std::string& path, std::uint64_t max_bytes, std::string_view what) const;
  /// Returns a text that differs between machines and boots, and ties the evidence to this boot.
  std::string boot_identity() const;

  /// Gives access to files without recording. The caller must note the right conditions itself.
  const FileSystem& unrecorded_files() const { return *files_; }
  void note(Condition condition) const;
  /// Records a path's status. For a folder, only its existence is recorded unless `is_listed`.
  void note_status(const std::string& path, const std::optional<FileStatus>& status,
                   bool is_listed = false) const;
  /// Records that the answer holds only on this machine, and only until it reboots.
  void note_machine() const;
  void note_warning(const Warning& warning) const;
  void note_record(const std::string& key) const;
  /// Adds the toolchain evidence of an earlier computation. Call it when reusing that answer.
  void note_all(const Evidence& earlier) const;
  /// Call this when the answer depends on something that no condition can express.
  void mark_uncacheable() const;

 private:
  void note_look(const std::string& path, bool is_listed = false) const;

  const Environment* environment_;
  const FileSystem* files_;
  Evidence* evidence_ = nullptr;
  PathFilter is_users_;
};

}  // namespace hawk
