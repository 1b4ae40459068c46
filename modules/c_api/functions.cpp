#include "hawk/batch.hpp"
#include "hawk/bundle.hpp"
#include "hawk/cache.hpp"
#include "hawk/runtime.hpp"
#include "modules/c_api/input.hpp"
#include "modules/c_api/output.hpp"

using hawk::c_api::OwnedResult;
using hawk::c_api::required;

struct hawk_context_t {
  hawk::Context context;
};

struct hawk_batch_t {
  hawk::Batch batch;
};

struct hawk_cache_t {
  hawk::Cache cache;
};

struct hawk_library_t {
  hawk::Library library;
};

struct hawk_gpu_kernel_t {
  hawk::Function function;
};

namespace {

template <class Action>
hawk_error_t* attempt(const Action& action) noexcept {
  try {
    action();
    return nullptr;
  } catch (...) {
    return hawk::c_api::current_error();
  }
}

template <class Output, class Make>
hawk_error_t* give(Output* output, const char* name, const Make& make) noexcept {
  return attempt([&] {
    *required(output, name) = {};
    *output = make();
  });
}

const hawk::Result& result_in(const hawk_result_t* result) {
  return static_cast<const OwnedResult*>(required(result, "result"))->result;
}

std::string_view bytes_at(const void* bytes, std::size_t length, const char* name) {
  return length == 0 ? ""
                     : std::string_view(static_cast<const char*>(required(bytes, name)), length);
}

class OwnedValue : public hawk_value_t {
 public:
  explicit OwnedValue(std::string bytes) : hawk_value_t{}, bytes_(std::move(bytes)) {
    static_cast<hawk_value_t&>(*this) = {sizeof(hawk_value_t), bytes_.c_str(), bytes_.size()};
  }

 private:
  const std::string bytes_;
};

}  // namespace

const char* hawk_version(void) {
  return hawk::version().data();  // This views a string literal, so it ends with a NUL.
}

void hawk_error_free(hawk_error_t* error) {
  hawk::c_api::free_error(error);
}

hawk_error_t* hawk_context_new(const hawk_context_options_t* options, hawk_context_t** context) {
  return give(context, "context", [&] {
    return new hawk_context_t{hawk::Context(hawk::c_api::read_options(options))};
  });
}

void hawk_context_free(hawk_context_t* context) {
  delete context;
}

void hawk_result_free(hawk_result_t* result) {
  delete static_cast<OwnedResult*>(result);
}

hawk_error_t* hawk_build(const hawk_context_t* context, const hawk_request_t* request,
                         hawk_result_t** result) {
  return give(result, "result", [&] {
    return new OwnedResult(
        required(context, "context")->context.build(hawk::c_api::read_request(request)));
  });
}

hawk_error_t* hawk_batch_start(const hawk_context_t* context, const hawk_request_t* const* requests,
                               size_t request_count, hawk_batch_t** batch) {
  return give(batch, "batch", [&] {
    return new hawk_batch_t{{required(context, "context")->context,
                             hawk::c_api::read_requests(requests, request_count)}};
  });
}

hawk_error_t* hawk_batch_wait(const hawk_batch_t* batch, double seconds, int32_t* ended) {
  return give(ended, "ended", [&] {
    return required(batch, "batch")->batch.wait_for(std::chrono::duration<double>(seconds));
  });
}

void hawk_batch_cancel(hawk_batch_t* batch) {
  if (batch) batch->batch.cancel();
}

hawk_error_t* hawk_batch_result(const hawk_batch_t* batch, size_t place, hawk_result_t** result) {
  return give(result, "result",
              [&] { return new OwnedResult(required(batch, "batch")->batch.result(place)); });
}

void hawk_batch_free(hawk_batch_t* batch) {
  delete batch;
}

hawk_error_t* hawk_bundle_write(const hawk_result_t* result, const char* dir) {
  return attempt([&] { hawk::bundle::write(result_in(result), required(dir, "dir")); });
}

hawk_error_t* hawk_bundle_read(const char* dir, hawk_result_t** result) {
  return give(result, "result",
              [&] { return new OwnedResult(hawk::bundle::read(required(dir, "dir"))); });
}

hawk_error_t* hawk_cache_new(const hawk_context_t* context, const char* name_space,
                             hawk_cache_t** cache) {
  return give(cache, "cache", [&] {
    return new hawk_cache_t{
        {required(context, "context")->context, required(name_space, "name_space")}};
  });
}

void hawk_cache_free(hawk_cache_t* cache) {
  delete cache;
}

hawk_error_t* hawk_cache_get(const hawk_cache_t* cache, const void* key, size_t key_length,
                             hawk_value_t** value) {
  return give(value, "value", [&] {
    auto found = required(cache, "cache")->cache.get(bytes_at(key, key_length, "key"));
    return found ? new OwnedValue(std::move(*found)) : nullptr;
  });
}

hawk_error_t* hawk_cache_put(const hawk_cache_t* cache, const void* key, size_t key_length,
                             const void* bytes, size_t length) {
  return attempt([&] {
    required(cache, "cache")
        ->cache.put(bytes_at(key, key_length, "key"), bytes_at(bytes, length, "bytes"));
  });
}

hawk_error_t* hawk_cache_get_or_compute(const hawk_cache_t* cache, const void* key,
                                        size_t key_length, hawk_compute_t compute, void* data,
                                        hawk_value_t** value) {
  const auto make = [&] {
    const void* bytes = nullptr;
    std::size_t length = 0;
    if (compute(data, &bytes, &length) != 0)
      throw hawk::Error(hawk::ErrorKind::cancelled, "compute gave up");
    return std::string(bytes_at(bytes, length, "what compute gave"));
  };
  return give(value, "value", [&] {
    required(compute, "compute");
    return new OwnedValue(
        required(cache, "cache")->cache.get_or_compute(bytes_at(key, key_length, "key"), make));
  });
}

void hawk_value_free(hawk_value_t* value) {
  delete static_cast<OwnedValue*>(value);
}

hawk_error_t* hawk_load(const hawk_result_t* result, hawk_library_t** library) {
  return give(library, "library",
              [&] { return new hawk_library_t{hawk::load(result_in(result))}; });
}

hawk_error_t* hawk_library_function(const hawk_library_t* library, const char* name,
                                    const char* artifact, hawk_function_t* function) {
  return give(function, "function", [&] {
    const auto found = required(library, "library")
                           ->library.function(required(name, "name"), artifact ? artifact : "");
    return reinterpret_cast<hawk_function_t>(found.native().function);
  });
}

void hawk_library_free(hawk_library_t* library) {
  delete library;
}

hawk_error_t* hawk_library_gpu_kernel(const hawk_library_t* library, const char* name,
                                      const char* artifact, hawk_gpu_kernel_t** kernel) {
  return give(kernel, "kernel", [&] {
    return new hawk_gpu_kernel_t{
        required(library, "library")
            ->library.function(required(name, "name"), artifact ? artifact : "")};
  });
}

hawk_error_t* hawk_gpu_kernel_launch(const hawk_gpu_kernel_t* kernel,
                                     const hawk_launch_options_t* options,
                                     const hawk_memory_t* arguments, size_t argument_count) {
  return attempt([&] {
    const auto [how, attributes] = hawk::c_api::read_launch(options);
    const hawk::Function& function = required(kernel, "kernel")->function;
    const auto values = hawk::c_api::read_arguments(arguments, argument_count);
    (attributes.cooperative || attributes.pdl ? function.with(attributes) : function)
        .call(values, how);
  });
}

void hawk_gpu_kernel_free(hawk_gpu_kernel_t* kernel) {
  delete kernel;
}

hawk_error_t* hawk_library_variable(const hawk_library_t* library, const char* name,
                                    const char* artifact, hawk_device_t device,
                                    hawk_memory_t* variable) {
  return give(variable, "variable", [&] {
    const auto found =
        required(library, "library")
            ->library.variable(required(name, "name"), hawk::c_api::read_device(device),
                               artifact ? artifact : "");
    return hawk_memory_t{found.data, found.bytes()};
  });
}

hawk_error_t* hawk_synchronize(hawk_device_t device) {
  return attempt([&] { hawk::synchronize(hawk::c_api::read_device(device)); });
}
