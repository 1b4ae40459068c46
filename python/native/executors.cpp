#include "python/native/executors.hpp"

#include <future>

#include "modules/cluster/engine.hpp"

namespace hawk::python {
namespace {

std::string call_with_gil(nb::handle engine, std::string_view job,
                          const std::atomic<bool>& is_stopped) {
  const nb::gil_scoped_acquire gil;
  try {
    return text_of(engine(nb::bytes(job.data(), job.size()),
                          nb::cpp_function([&] { return is_stopped.load(); })));
  } catch (const nb::python_error& error) {
    throw std::runtime_error(text_of(error.type().attr("__name__")) + ": " +
                             text_of(nb::str(error.value())));
  }
}

// On the main thread, Ctrl-C would be raised inside the executor's code, and taken for its fault.
std::string call_engine(nb::handle engine, std::string_view job,
                        const std::function<bool()>& is_unwanted) {
  std::atomic<bool> is_stopped = false;
  auto result = std::async(std::launch::async, call_with_gil, engine, job, std::cref(is_stopped));
  while (result.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout) {
    is_stopped = is_stopped || is_unwanted();
  }
  return result.get();
}

}  // namespace

Surroundings surroundings_with(nb::handle engine) {
  auto around = surroundings();
  if (engine.is_none()) return around;
  around.context = Context(around.options);
  cluster::set_engine(around.context, std::bind_front(call_engine, engine));
  return around;
}

}  // namespace hawk::python
