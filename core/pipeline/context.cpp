#include "hawk/context.hpp"

#include "core/pipeline/module.hpp"
#include "core/pipeline/pipeline.hpp"

namespace hawk {

Context::Context(ContextOptions options) : state_(std::make_shared<State>(std::move(options))) {}

Result Context::build(const Request& request, const BuildOptions& options) const {
  return build(std::span(&request, 1), options);
}

Result Context::build(std::span<const Request> requests, const BuildOptions& options) const {
  const FastPath* fast_path = first_hook(&Module::fast_path);
  if (fast_path && requests.size() == 1 && !options.trace) {
    if (const Result* recent =
            fast_path->find_recent(*this, state_->serial_number, requests.front()))
      return *recent;
  }
  Session session(*this, options);
  return run_pipeline(session, requests, {});
}

Result Context::build(std::span<const Request> requests, const BuildOptions& options,
                      BuildInputs& inputs) const {
  Session session(*this, options);
  if (const auto& project = session.options.project) {
    inputs.files.insert(absolute_path(project->file.native(), session.system.cwd()));
  }
  return run_pipeline(session, requests, {.inputs = &inputs});
}

Result Context::explain(std::span<const Request> requests) const {
  Session session(*this);
  return run_pipeline(session, requests, {.goal = Goal::explain});
}

}  // namespace hawk
