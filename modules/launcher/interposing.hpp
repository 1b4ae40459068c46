// What puts hawk under a whole build.
#pragma once

#include <memory>

#include "modules/launcher/events.hpp"

namespace hawk::inline exec {
class WorkDir;
}

namespace hawk::launcher {

/// The variables under which each compiler and JIT library runs through hawk, with the context's
/// own settings.
std::map<std::string, std::string> interposing_variables(const Context& context);

/// Whether `hawk run` covers a JIT library.
struct LibraryStatus {
  bool is_covered;
  std::string name, message;
};
/// The libraries of the python3 on PATH that hawk knows of.
std::vector<LibraryStatus> jit_libraries(const Context& context);

/// A private file that gets the events of one build, whatever cache each command uses.
class RunLog {
 public:
  /// Wrapped commands append their events to the file that this variable names.
  static constexpr const char* variable = "_HAWK_RUN_LOG";

  explicit RunLog(const Context& context);
  RunLog(const RunLog&) = delete;
  RunLog& operator=(const RunLog&) = delete;
  ~RunLog();

  std::string path() const;

 private:
  std::unique_ptr<WorkDir> folder_;
};

}  // namespace hawk::launcher
