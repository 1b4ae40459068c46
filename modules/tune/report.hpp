// What a search tells its user.
#pragma once

#include "hawk/ext.hpp"
#include "hawk/tune.hpp"

namespace hawk::tuning {

/// Prints a search's progress, filtered by `autotune_log_level`.
class Log {
 public:
  enum Level { debug = 10, info = 20, warning = 30 };

  Log(const RequestContext& context, std::string name);

  void say(Level level, const std::string& text) const;
  void expect(std::size_t trials) { expected_ = trials; }
  /// Logs every dropped trial and every new best time. Other trials are logged only periodically.
  void add(const Trial& trial);

 private:
  const Diagnostics& diagnostics_;
  const std::string name_;
  const long least_level_;
  std::size_t expected_ = 0, done_ = 0;
  std::optional<double> best_;
  std::chrono::steady_clock::time_point last_said_;
};

/// Such as "TILE=32 UNROLL=4".
std::string to_string(const Config& config);
/// The table of a search, if there was one, and the config to paste.
std::string summary(const Tuned& tuned, const Config& default_config);

}  // namespace hawk::tuning
