// The caller's C structs, checked and copied. Each function throws Error, naming the field.
#pragma once

#include "hawk/context.hpp"
#include "hawk/hawk.h"
#include "hawk/runtime.hpp"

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
Device read_device(const hawk_device_t& device);
std::pair<Launch, LaunchAttributes> read_launch(const hawk_launch_options_t* options);
std::vector<Argument> read_arguments(const hawk_memory_t* arguments, std::size_t count);

}  // namespace hawk::c_api
