#include "cli/trace.hpp"

#include <unistd.h>

#include "util/files.hpp"
#include "util/machine.hpp"

namespace hawk::cli {

void Trace::add(const TraceEvent& event) {
  using Microseconds = std::chrono::duration<double, std::micro>;
  const std::lock_guard lock(mutex_);
  events_.push_back({{"name", event.name},
                     {"ph", "X"},
                     {"ts", Microseconds(event.start - start_).count()},
                     {"dur", Microseconds(event.end - event.start).count()},
                     {"pid", ::getpid()},
                     {"tid", thread_id()}});
}

void Trace::write(const std::string& file) const {
  write_file(file, json_text({{"traceEvents", events_}}));
}

}  // namespace hawk::cli
