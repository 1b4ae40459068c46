#include "modules/cluster/job_runner.hpp"

#include <unistd.h>

#include "exec/installation.hpp"
#include "exec/process.hpp"
#include "exec/watcher/protocol.h"
#include "modules/cluster/file_index.hpp"
#include "util/file_kinds.hpp"
#include "util/machine.hpp"

namespace hawk::cluster {
namespace {

constexpr std::uint64_t most_recent_bytes = 256 << 20;

[[noreturn]] void refuse(const std::string& why) {
  throw Error(ErrorKind::toolchain, why);
}

// hawk's own helpers need not be at the same place on both machines.
std::string on_this_machine(const std::string& path, const Job& job) {
  const auto helper = path_below(path, job.home + "/plugins");
  return helper ? path_under(home() + "/plugins", *helper) : path;
}

void check_toolchain(const Job& job, InputChecker& checker) {
  constexpr std::size_t most_named = 3;
  Strings differences;
  for (const auto& [path, digest] : job.programs) {
    const auto& own = checker.digest(on_this_machine(path, job));
    if (own == digest) continue;
    differences.push_back(quote(path) + (own.empty() ? " is missing there" : " differs there"));
  }
  if (const auto count = differences.size(); count > most_named) {
    differences.resize(most_named);
    differences.push_back("and " + std::to_string(count - most_named) + " more");
  }
  if (!differences.empty()) refuse("it has another toolchain: " + join(differences, ", "));
  if (!job.cpu.empty() && job.cpu != cpu_digest()) {
    refuse("it has another CPU, so 'native' would mean another arch there; name the arch");
  }
}

Outcome run_in(const Mirror& mirror, const Job& job, const RunLimits& limits) {
  Command command = job.command;
  command.argv.front() = on_this_machine(command.argv.front(), job);
  command.cwd = mirror.root() + command.cwd;
  const auto work_dir = mirror.root() + command.work_dir;
  const auto library = work_dir + "/" HAWK_MIRROR_LINK_NAME;
  if (::symlink((home() + "/core/hawk-mirror.so").c_str(), library.c_str()) != 0 ||
      !status_of(library)) {
    refuse("hawk's file core/hawk-mirror.so is missing there; reinstall");
  }
  start_watch(work_dir, watcher_path(), command.environment);
  auto variables = from_items(command.environment);
  variables[HAWK_WATCH_VARIABLE] = command.work_dir;
  variables[HAWK_MIRROR_VARIABLE] = mirror.root();
  variables["LD_PRELOAD"] += ":" + library;
  command.environment = to_items(variables);

  FileAccesses seen;
  seen.add_as_it_is(command.argv.front(), AccessKind::program);
  auto outcome = run_process(command, limits);
  collect_watch(work_dir, command.argv.front(), seen);
  for (const auto* name : {HAWK_WATCH_LOG, HAWK_WATCH_LINK_NAME, HAWK_MIRROR_LINK_NAME}) {
    ::unlink(path_under(work_dir, name).c_str());
  }
  // nvcc lists its temporary folder, which is no input on the client either.
  const auto is_hawks = [&](const auto& each) {
    return each.first == command.work_dir || path_below(each.first, work_dir) ||
           path_below(each.first, home() + "/plugins");
  };
  std::erase_if(seen.paths, is_hawks);
  std::erase_if(seen.links, is_hawks);
  outcome.accesses = std::move(seen);
  return outcome;
}

// Compilers that keep their temporary files leave megabytes of preprocessed text that nobody reads.
bool is_wanted(const Command& command, const std::string& path) {
  const auto names_it = [&](const std::string& word) { return holds(word, name_of(path)); };
  return !path.ends_with(".ii") || !path_below(path, command.work_dir) ||
         std::ranges::any_of(command.argv, names_it);
}

// What the command did must be all in the reply, and must not depend on where the mirror is.
void require_repeatable(const Reply& reply, const Mirror& mirror) {
  const FileAccesses& seen = reply.outcome.accesses;
  if (!seen.uncacheable_reason.empty()) refuse(seen.uncacheable_reason);
  for (const auto* paths : {&seen.appended, &seen.rewritten, &seen.unsteady}) {
    if (!paths->empty()) refuse("the command changes " + quote(*paths->begin()) + " in place");
  }
  const auto names_mirror = [&](const std::string& text) { return holds(text, mirror.root()); };
  if (names_mirror(reply.outcome.output) || names_mirror(reply.outcome.errors) ||
      std::ranges::any_of(reply.record.blobs, names_mirror, &Blob::bytes)) {
    refuse("a tool has found out where its files really are");
  }
}

void add_inputs(const Outcome& outcome, const Mirror& mirror, InputChecker& checker,
                InputSet& set) {
  const bool has_printed = !outcome.output.empty() || !outcome.errors.empty();
  for (const auto& [path, access] : outcome.accesses.paths) {
    if (!has_printed && is_locale_file(path)) continue;
    const auto own = mirror.locate(path);
    auto input = checker.confirm(own, access);
    if (!input) refuse(quote(path) + " changed during the compile");
    input->root = own == path ? "" : "mirror";
    input->path = path;
    input->stamp = checker.stamp(own);
    set.inputs.push_back(std::move(*input));
  }
  mark_twins(set, {{"mirror", mirror.root()}}, checker);
  for (Input& input : set.inputs) input.root.clear();
  for (const auto& [path, text] : outcome.accesses.links) set.links.insert({"", path, text});
}

}  // namespace

std::string JobRunner::answer(Job job, const std::function<bool()>& cancelled) {
  const auto id = job.id;
  try {
    return to_frame(encode(run(std::move(job), cancelled)));
  } catch (const std::exception& error) {
    // It may hold anything now.
    mirror_.reset();
    return to_frame(encode(Reply{.id = id, .problem = error.what()}));
  }
}

Reply JobRunner::run(Job job, const std::function<bool()>& cancelled) {
  Session session(context_);
  LocalCache& cache = session.cache({});
  InputChecker toolchain(cache, session.system);
  check_toolchain(job, toolchain);

  if (!mirror_) mirror_.emplace(session.system.variable("TMPDIR"));
  Mirror& mirror = *mirror_;
  Reply reply{.id = job.id, .lacking = arrange(job, cache, mirror)};
  if (!reply.lacking.empty()) return reply;

  reply.outcome = run_in(mirror, job, {Clock::now() + job.time_limit, job.memory_bytes, cancelled});
  InputChecker checker(cache, session.system);
  add_inputs(reply.outcome, mirror, checker, reply.record);
  reply.record.blobs = mirror.take_changes(std::bind_front(is_wanted, std::cref(job.command)));
  require_repeatable(reply, mirror);
  if (reply.outcome.status != 0) reply.record.blobs.clear();
  for (const Blob& blob : reply.record.blobs) recent_[sha256(blob.bytes)] = blob.bytes;
  return reply;
}

// Trees and their files are kept in this machine's cache, for its other workers and later builds.
Strings JobRunner::arrange(Job& job, LocalCache& cache, Mirror& mirror) {
  std::uint64_t recent_bytes = 0;
  for (const auto& [digest, bytes] : recent_) recent_bytes += bytes.size();
  if (recent_bytes > most_recent_bytes) recent_.clear();
  std::set<Digest> arrived;
  for (auto& bytes : job.contents) {
    const auto digest = sha256(bytes);
    arrived.insert(digest);
    recent_[digest] = std::move(bytes);
  }
  const auto contents = [&](const Digest& digest) -> std::optional<std::string> {
    if (const auto found = recent_.find(digest); found != recent_.end()) return found->second;
    cache.touch(sent_type + digest);
    return cache.get(sent_type + digest);
  };

  Strings lacking;
  std::vector<Put> kept;
  const auto keep = [&](const Digest& digest) {
    if (arrived.erase(digest) > 0) kept.push_back({sent_type + digest, recent_.at(digest)});
  };
  Nodes wanted = job.nodes;
  for (const auto& [folder, tree] : job.nodes) {
    if (tree.kind != Node::tree) continue;
    wanted[folder] = {};
    const auto encoded = contents(tree.content);
    if (!encoded) lacking.push_back(tree.content);
    keep(tree.content);
    for (auto& [inner, node] : decode_nodes(encoded.value_or(""))) {
      if (node.kind == Node::file) keep(node.content);
      wanted.try_emplace(path_under(folder, inner), std::move(node));
    }
  }
  if (!kept.empty()) cache.put(kept);
  return lacking.empty() ? mirror.arrange(std::move(wanted), contents) : lacking;
}

}  // namespace hawk::cluster
