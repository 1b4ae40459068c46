// Files that plugins make once for many units, such as precompiled headers.
//
// One is made only where it is likely to pay: for a call with many units that want it, or after
// slow compiles that wanted it and whose headers have held still since. Its inputs are watched like
// a unit's, are checked before every use, and become inputs of each unit that uses it.
#pragma once

#include "build/step.hpp"

namespace hawk {

/// The service prepare(), for one compile.
class Preparation {
 public:
  Preparation(const Step& step, Call& call) : step_(step), call_(call) {}

  /// Puts the file in the work folder, and returns the defines that are fixed in it.
  std::optional<Strings> prepare(const hawk_preparation& wanted);
  /// Gives the unit's record the inputs of the file, if one was used.
  void add_inputs_to(Record& unit) const;
  /// Notes what a successful compile says about the file's worth.
  void conclude(const Record& unit);

 private:
  // What the cache knows of the file.
  struct State {
    Record record;
    bool is_current = false;
    Strings fixed{};  // The defines that have had one value all along.
    std::size_t wants = 0;
    std::string file{};  // Set if it is there, whole, and fit for this unit.
    bool is_refused = false;
  };

  State read_state() const;
  void write_state(Record record, const Strings& fixed, const Fact& outcome) const;
  bool pays(const State& state) const;
  void make(const hawk_preparation& wanted, Strings fixed);

  const Step& step_;
  Call& call_;
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::string key_, link_;
  bool is_unmet_ = false;
  std::optional<Record> used_;
};

}  // namespace hawk
