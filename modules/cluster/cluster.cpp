#include "modules/cluster/cluster.hpp"

#include <sys/resource.h>

#include "exec/installation.hpp"
#include "modules/cluster/results.hpp"
#include "util/machine.hpp"
#include "util/random.hpp"

namespace hawk::cluster {
namespace {

// A compiler stops at the first header that it misses, so each attempt may bring up another.
constexpr int most_attempts = 5;
constexpr std::size_t most_extras = 256;
constexpr std::string_view path_end("\0", 1);

struct ContextEngine {
  Engine engine;
};

struct Clusters {
  std::mutex mutex;
  std::map<Strings, Cluster> by_settings;
};

// A job takes locks, a work folder and pipes, which are all descriptors.
unsigned most_jobs(const ResolvedSettings& settings) {
  constexpr std::uint64_t descriptors_per_job = 10, reserved = 64;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const auto room =
      (std::max<std::uint64_t>(limit.rlim_cur, reserved) - reserved) / descriptors_per_job;
  return std::max<std::uint64_t>(
      1, std::min({settings.integer("cluster.jobs"), room, std::uint64_t{4096}}));
}

// The cache's credentials are of no use to a worker.
Strings without_secrets(const Strings& environment, const ResolvedSettings& settings) {
  auto variables = from_items(environment);
  std::erase_if(variables, [&](const auto& each) {
    const auto& name = each.first;
    // These hold no secret, and kubectl or ssh may need them to log in.
    if (contains({"AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_CONFIG_FILE",
                  "AWS_SHARED_CREDENTIALS_FILE", "AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE"},
                 name))
      return false;
    return (name.starts_with("AWS_") || name.starts_with("HAWK_CACHE_REMOTE")) &&
           !contains(settings.at("pass_env").items, name);
  });
  return to_items(variables);
}

std::function<std::unique_ptr<Channel>()> channel_opener(const RequestContext& context,
                                                         const Engine& engine) {
  if (engine) return [engine] { return engine_channel(engine); };
  const auto system = context.system.unrecorded();
  const auto& variables = Environment::current()->variables;
  Command command{
      context.settings().at("cluster.command").items,
      without_secrets(to_items({variables.begin(), variables.end()}), context.settings()),
      system.cwd()};
  const auto program = system.find_program(command.argv.front());
  if (program.empty()) {
    return [name = command.argv.front()]() -> std::unique_ptr<Channel> {
      throw Fault("cluster.command begins with " + quote(name) + ", which is not a program");
    };
  }
  command.argv.front() = program;
  if (context.settings().text("cluster.transport") == "streams") {
    return [command] { return stream_channel(command); };
  }
  return channel_opener(context, file_engine(command, context.request.temp_dir(system)));
}

Job job_for(const Task& task, const Manifest& manifest) {
  const ResolvedSettings& settings = task.context.settings();
  const auto time_left =
      std::min(task.limits.deadline - Clock::now(), settings.duration("timeout"));
  Job job{.id = random_bytes(16),
          .command = task.command,
          .time_limit = std::chrono::ceil<std::chrono::milliseconds>(std::max(time_left, {})),
          .memory_bytes = settings.bytes("max_memory"),
          .home = home(),
          .programs = task.programs,
          .nodes = manifest.nodes()};
  job.command.environment = without_secrets(job.command.environment, settings);
  InputChecker checker(task.context.cache(), task.context.system.unrecorded());
  if (const auto& program = job.command.argv.front(); !job.programs.contains(program)) {
    job.programs[program] = checker.digest(program);
  }
  const auto asks_cpu = [](const std::string& word) { return holds(word, "=native"); };
  if (task.uses_cpu || std::ranges::any_of(job.command.argv, asks_cpu) ||
      std::ranges::any_of(job.command.environment, asks_cpu)) {
    job.cpu = cpu_digest();
  }
  return job;
}

[[noreturn]] void report_cancelled() {
  throw Error(ErrorKind::cancelled, "cancelled");
}

// Sending a little costs less than asking for it, above all where each question is an engine's job.
std::set<Digest> sent_unasked(const Manifest& manifest, const Channel& channel) {
  constexpr std::uint64_t small_file = 64 << 10, small_job = 1 << 20;
  if (channel.is_lasting()) return manifest.loose_files(small_file);
  return manifest.total_bytes() <= small_job ? manifest.everything()
                                             : manifest.loose_files(UINT64_MAX);
}

// Sends the job until a worker has all of its files. Returns nullopt if one of them changes.
std::optional<Reply> deliver(const Task& task, const Manifest& manifest, Channel& channel,
                             Clock::duration timeout) {
  // First the trees are asked for and then their files, and an engine may choose another worker.
  constexpr int rounds_of_asking = 4;
  Job job = job_for(task, manifest);
  auto digests = sent_unasked(manifest, channel);
  for (int round = 1; round <= rounds_of_asking + 1; ++round) {
    auto contents = manifest.contents(digests);
    if (!contents) return std::nullopt;
    job.contents = std::move(*contents);
    const auto message = channel.exchange(
        encode(job), {timeout, Clock::now() + job.time_limit + timeout, task.limits.cancelled});
    if (!message) report_cancelled();
    Reply reply = decode_reply(*message);
    if (reply.id != job.id) throw Fault("it answered another job");
    if (!reply.problem.empty()) throw Fault(reply.problem);
    if (reply.lacking.empty()) return reply;
    digests.insert(reply.lacking.begin(), reply.lacking.end());
    if (round == rounds_of_asking) digests = manifest.everything();
  }
  throw Fault("it lacks files that it was sent");
}

std::string extras_key(const Task& task) {
  return sent_type + Sha256().add_field("extras").add_field(task.subject).finish();
}

}  // namespace

void set_engine(const Context& context, Engine engine) {
  Session(context).services.module_state.get<ContextEngine>().engine = std::move(engine);
}

Cluster* Cluster::of(const RequestContext& context) {
  const ResolvedSettings& settings = context.settings();
  const Engine& engine = context.services.module_state.get<ContextEngine>().engine;
  Strings id = settings.at("cluster.command").items;
  if (!engine && id.empty()) return nullptr;
  const auto folder = !engine && context.cache().can_store() ? context.cache().tier_folder() : "";
  const auto state_file =
      folder.empty() ? "" : folder + "/cluster-" + short_hex(sha256(join(id, "\n")));
  for (const auto* name : {"cluster.jobs", "cluster.timeout", "cluster.transport"}) {
    id.push_back(settings.text(name));
  }
  auto& clusters = context.storage.module_state.get<Clusters>();
  const std::lock_guard lock(clusters.mutex);
  return &clusters.by_settings.try_emplace(id, context, engine, state_file).first->second;
}

Cluster::Cluster(const RequestContext& context, const Engine& engine, const std::string& state_file)
    : diagnostics_(context.diagnostics),
      jobs_(most_jobs(context.settings())),
      timeout_(context.settings().duration("cluster.timeout")),
      health_(state_file),
      cores_(state_file.empty() ? "" : parent_of(state_file) + "/cores", context.request.jobs()),
      pool_({channel_opener(context, engine), state_file, jobs_, timeout_,
             [this](const Fault& fault) {
               warn("a worker did not start, so fewer are used: " + std::string(fault.what()));
             }}) {}

Cluster::Ran Cluster::run(const Task& task, const std::function<Outcome()>& run_here) {
  const bool has_deadline = task.limits.deadline != Clock::time_point::max();
  const auto time_left = task.limits.deadline - Clock::now();
  std::string host, problem;
  std::optional<Outcome> outcome;
  try {
    outcome = run_on_worker(task, host);
    if (!outcome) problem = health_.problem();
    if (!problem.empty() && warns_of_known_faults) {
      warn("the workers are left alone for two minutes, or until 'hawk doctor' finds them well: " +
           problem);
    }
  } catch (const Fault& fault) {
    const bool is_grave = host.empty() && dynamic_cast<const Timeout*>(&fault);
    problem = note_fault(host, fault.what(), is_grave);
  }
  if (has_deadline) task.limits.deadline = Clock::now() + time_left;
  if (outcome && outcome->status == 0) {
    health_.note_success();
    return {std::move(*outcome), true};
  }
  // A compile can fail for a worker's want of memory or space, so only this machine's failure
  // counts.
  Outcome own = run_here();
  if (outcome && own.status == 0) {
    const auto lines = split(outcome->errors + outcome->output, "\n");
    problem = note_fault(host,
                         "the command fails only there" +
                             (lines.empty() ? "" : ": " + printable(lines.front().substr(0, 300))),
                         false);
  }
  return {std::move(own), false, std::move(problem)};
}

// Returns nullopt if the task was not tried.
std::optional<Outcome> Cluster::run_on_worker(const Task& task, std::string& host) {
  const auto is_cancelled = [&] { return task.limits.cancelled && task.limits.cancelled(); };
  // The slots may all belong to a build that has been stopped.
  const auto start = Clock::now(), end = start + task.context.settings().duration("timeout");
  Pool::Lease worker;
  {
    const Span span(diagnostics_, "wait for a worker");
    worker = pool_.acquire(task.patience, [&] {
      return is_cancelled() || Clock::now() > end || !health_.problem().empty();
    });
  }
  if (!worker && is_cancelled()) report_cancelled();
  if (!worker) return std::nullopt;
  if (task.limits.deadline != Clock::time_point::max())
    task.limits.deadline += Clock::now() - start;

  const Span span(diagnostics_, "on a worker");
  Channel& channel = *worker->channel;
  const auto give_back = [&](bool is_sound) {
    host = channel.host;
    pool_.release(std::move(worker), is_sound);
  };
  try {
    auto outcome = run_until_checked(task, channel);
    give_back(true);
    return outcome;
  } catch (const Error& error) {
    give_back(error.kind() == ErrorKind::cancelled);
    if (error.kind() == ErrorKind::cancelled) throw;
    throw Fault(error.what());
  } catch (const std::exception& error) {
    give_back(false);
    if (is_cancelled()) report_cancelled();
    throw Fault(error.what());
  }
}

Outcome Cluster::run_until_checked(const Task& task, Channel& channel) {
  auto extras = extras_for(task);
  std::set<std::string> tried, lasting;
  for (int attempt = 1;; ++attempt) {
    const Manifest manifest(task, index_, extras);
    auto reply = deliver(task, manifest, channel, timeout_);
    if (!reply && attempt >= most_attempts) throw Fault("the files keep changing");
    if (!reply) continue;
    const auto mismatch = check_inputs(*reply, task, manifest, index_);
    if (mismatch.description.empty()) {
      write_outputs(*reply, manifest);
      if (!lasting.empty()) remember_extras(task, lasting);
      return std::move(reply->outcome);
    }
    if (attempt >= most_attempts || std::ranges::includes(tried, mismatch.remedies)) {
      throw Fault(mismatch.description);
    }
    for (const auto& path : mismatch.remedies) {
      const auto real = real_path(path);
      index_.forget(real);
      tried.insert(path);
      extras.insert(path);
      if (!manifest.is_temporary(real)) lasting.insert(manifest.is_temporary(path) ? real : path);
    }
  }
}

std::set<std::string> Cluster::extras_for(const Task& task) {
  const auto paths = split(task.context.cache().get_memo(extras_key(task)).value_or(""), path_end);
  return {paths.begin(), paths.end()};
}

void Cluster::remember_extras(const Task& task, const std::set<std::string>& paths) {
  auto all = extras_for(task);
  if (all.size() + paths.size() > most_extras) all.clear();
  all.insert(paths.begin(), paths.end());
  task.context.cache().put_memo(extras_key(task), join({all.begin(), all.end()}, path_end));
}

Slots::Slot Cluster::wait_for_core(const std::function<bool()>& cancelled) {
  // Whoever has them all may have been stopped.
  for (const auto end = Clock::now() + (10 * timeout_); Clock::now() < end && !cancelled();) {
    if (auto slot = cores_.try_take()) return slot;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return nullptr;
}

void Cluster::warn(const std::string& message) {
  if (!has_warned_.exchange(true)) diagnostics_.warnings.add({"worker-failed", message});
}

std::string Cluster::note_fault(const std::string& host, const std::string& problem,
                                bool is_grave) {
  auto text = (host.empty() ? "no worker could be used: " : "the worker on " + host + " failed: ") +
              problem;
  if (health_.note_fault(text, is_grave) || warns_of_known_faults)
    warn(text + "; compiling here instead");
  return text;
}

}  // namespace hawk::cluster
