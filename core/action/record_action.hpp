#pragma once

#include "core/action/action.hpp"
#include "core/action/record.hpp"

namespace hawk::inline core::inline action {

/// An action whose result is a Record, which holds for as long as its inputs do.
class RecordAction : public Action {
 public:
  RecordAction(ActionKey its_key, ActionPolicy its_policy, Roots its_roots, LocalCache& cache)
      : Action(std::move(its_key), its_policy), roots(std::move(its_roots)), cache_(cache) {}

  bool accept(std::string value, Source from, InputChecker& checker) override;
  std::vector<Put> records() override;
  std::string shared_value() override;
  virtual SystemView::PathFilter users_paths() const { return {}; }

  Record& result() { return record.value(); }  // NOLINT(*-optional-access): it throws if unset.
  /// Notes the evidence for a result that a look-up did not find, and so did not note.
  void note_evidence(InputChecker& checker) const;

  const Roots roots;
  std::optional<Record> record;   ///< The result, once there is one.
  std::optional<InputSet> unfit;  ///< The inputs of another machine's result, which differ here.

 private:
  bool accept_shared(Record& shared, InputChecker& checker);

  LocalCache& cache_;
};

}  // namespace hawk::inline core::inline action
