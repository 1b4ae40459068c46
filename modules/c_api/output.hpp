// Results and errors as C structs. Each struct is the base class of an object that owns the memory
// that the struct points to.
#pragma once

#include <memory>

#include "hawk/hawk.h"
#include "hawk/result.hpp"

namespace hawk::c_api {

/// A result, and the C structs that point into it.
class OwnedResult : public hawk_result_t {
 public:
  explicit OwnedResult(Result its_result);
  OwnedResult(const OwnedResult&) = delete;
  OwnedResult& operator=(const OwnedResult&) = delete;

  const Result result;

 private:
  template <class Items, class Convert>
  auto array_of(const Items& items, const Convert& convert);
  template <class Items, class Convert>
  auto pointers_to(const Items& items, const Convert& convert);
  hawk_entry_t view_of(const std::string& target, const Entry& entry);

  std::vector<std::shared_ptr<const void>> arrays_;
};

/// Converts the exception that is being handled to a C error.
hawk_error_t* current_error() noexcept;
void free_error(hawk_error_t* error) noexcept;

}  // namespace hawk::c_api
