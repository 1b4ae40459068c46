// The caller's C structs, checked and copied. Each function throws Error, naming the field.
#pragma once

#include "hawk/context.hpp"
#include "hawk/hawk.h"

namespace hawk::c_api {

/// Returns `pointer`, or throws a usage error if it is null.
template <class T>
T* required(T* pointer, std::string_view name) {
  if (!pointer) throw Error(ErrorKind::usage, std::string(name) + " is NULL");
  return pointer;
}

ContextOptions read_options(const hawk_context_options_t* options);
Request read_request(const hawk_request_t* request);
std::vector<Request> read_requests(const hawk_request_t* const* requests, std::size_t count);

}  // namespace hawk::c_api
