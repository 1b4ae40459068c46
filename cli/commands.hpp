#pragma once

#include "cli/options.hpp"
#include "cli/report.hpp"
#include "hawk/context.hpp"

namespace hawk::cli {

/// What every command starts from.
struct Invocation {
  const Options& options;
  const ContextOptions& context_options;
  const Context& context;
};

/// `hawk build` and `hawk explain`.
void run_build(const Invocation& invocation, Report& report);
void run_config(const Invocation& invocation, Report& report);
void run_plugins(const Invocation& invocation, Report& report);
void run_init(const Invocation& invocation, Report& report);
void run_doctor(const Invocation& invocation, Report& report);
void run_inspect(const Invocation& invocation, Report& report);
void run_tune(const Invocation& invocation, Report& report);
void run_cache(const Invocation& invocation, Report& report);
void run_run(const Invocation& invocation, Report& report);
void run_env(const Invocation& invocation, Report& report);
void run_worker(const Invocation& invocation);
void run_sim(const Invocation& invocation, Report& report);

}  // namespace hawk::cli
