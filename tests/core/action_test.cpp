// The ActionCache, its leases and the checker of inputs, with no process and no sleep.
#include "core/action/action_cache.hpp"
#include "core/action/record_action.hpp"
#include "core/action/record_inputs.hpp"
#include "tests/core/fakes.hpp"
#include "tests/support/sandbox.hpp"

namespace hawk::test {
namespace {

using namespace std::chrono_literals;
using From = Action::Source;

// A machine with its own files, which is asked for /first/h or else /second/h.
struct Machine {
  Machine(const std::string& cache_dir, const std::vector<FakeServer*>& servers)
      : cache({cache_dir}, CacheMode::on, 1 << 24, memo, diagnostics),
        actions(
            cache,
            [servers] {
              ActionCache::Tiers tiers;
              for (FakeServer* server : servers)
                tiers.push_back(std::make_unique<FakeTier>(*server));
              return tiers;
            },
            system, diagnostics) {
    files.write("/first/other", "");
    files.write("/second/h", "two");
  }

  InputChecker checker(Evidence* evidence = nullptr) {
    return {cache, system.recording_to(evidence)};
  }

  FakeFileSystem files;
  FakeExecutor executor{files};
  const Environment environment{};
  const SystemView system{environment, files};
  Diagnostics diagnostics;
  Memo memo;
  LocalCache cache;
  ActionCache actions;
};

class Print : public RecordAction {
 public:
  explicit Print(Machine& machine, ActionPolicy its_policy = {.max_wait = 1min})
      : RecordAction({record_type::entry, sha256("print"), its_policy.is_memo ? "" : "a layout"},
                     its_policy, {}, machine.cache),
        machine_(machine) {}

  bool compute() override {
    auto outcome = machine_.executor.run({{"/first/h", "/second/h"}, {}, "/work", true}, {});
    if (outcome.status != 0) throw Error(ErrorKind::compile, "there is no header");
    Record& made = record.emplace();
    made.blobs = {{"output", outcome.output}};
    auto checker = machine_.checker();
    return record_inputs(outcome.accesses, {"/work", {}}, checker, made).empty();
  }

  std::string output() { return result().blobs.front().bytes; }

 private:
  Machine& machine_;
};

using Answer = std::pair<From, std::string>;

Answer ask(Machine& machine) {
  Print action(machine);
  ActionCache::Turn turn;
  REQUIRE(machine.actions.take_turn(action, turn));
  return {action.source, action.output()};
}

struct Fleet : Sandbox {
  FakeServer server;
  Machine alone{path("alone"), {}};
  Machine one{path("one"), {&server}}, two{path("two"), {&server}};
  const ActionCache::Clock::time_point start{};
  ActionCache::Turn turn;
};

}  // namespace

TEST_CASE_FIXTURE(Fleet, "an action is computed once for each state of its inputs") {
  CHECK(ask(alone) == Answer{From::computation, "two"});
  CHECK(ask(alone) == Answer{From::store, "two"});
  alone.files.write("/first/h", "one");
  CHECK(ask(alone) == Answer{From::computation, "one"});
  alone.files.remove("/first/h");
  CHECK(ask(alone) == Answer{From::store, "two"});
  CHECK(alone.executor.runs == 2);
}

TEST_CASE_FIXTURE(Fleet, "a result whose input changed meanwhile is neither stored nor shared") {
  one.executor.meanwhile = [&] { one.files.write("/second/h", "new"); };
  CHECK(ask(one) == Answer{From::computation, "two"});
  CHECK(one.cache.keys({&record_type::entry, 1}).empty());
  CHECK(server.values.empty());
}

TEST_CASE_FIXTURE(Fleet, "a failed action stores nothing, and frees its lock and its lease") {
  one.files.remove("/second/h");
  CHECK(error_of([&] { ask(one); }).kind() == ErrorKind::compile);
  one.files.write("/second/h", "mended");
  CHECK(ask(one) == Answer{From::computation, "mended"});
}

TEST_CASE_FIXTURE(Fleet, "whoever waited for the lock takes its holder's result") {
  Print waiter(alone);
  alone.executor.meanwhile = [&] { CHECK_FALSE(alone.actions.take_turn(waiter, turn)); };
  ask(alone);
  CHECK(alone.actions.take_turn(waiter, turn));
  CHECK(Answer{waiter.source, waiter.output()} == Answer{From::store, "two"});
  CHECK(alone.executor.runs == 1);
}

TEST_CASE_FIXTURE(Fleet,
                  "a lock's holder is waited for until the limit, or for ever if it is unbounded") {
  Print holder(alone), bounded(alone), unbounded(alone, {.max_wait = 1min, .is_unbounded = true});
  const auto held = alone.cache.try_lock(sha256(holder.key.digest + holder.key.layout));
  ActionCache::Turn other;
  for (const auto time : {0s, 59s, 3600s}) {
    CHECK_FALSE(alone.actions.take_turn(unbounded, other, {}, start + time));
    CHECK(alone.actions.take_turn(bounded, turn, {}, start + time) == (time > 1min));
  }
  CHECK(bounded.source == From::computation);
}

TEST_CASE_FIXTURE(Fleet, "another machine's result is used only if its inputs hold here") {
  ask(one);
  two.files.write("/second/h", "other");
  CHECK(ask(two) == Answer{From::computation, "other"});
  two.files.write("/second/h", "two");
  CHECK(ask(two) == Answer{From::tier, "two"});
  const int gets = server.gets;
  CHECK(ask(two) == Answer{From::store, "two"});
  CHECK(server.gets == gets);
}

TEST_CASE_FIXTURE(Fleet, "another machine's stamps are not trusted") {
  one.files.write("/second/h", "abc");
  two.files.write("/second/h", "xyz");
  REQUIRE(one.checker().stamp("/second/h") == two.checker().stamp("/second/h"));
  ask(one);
  CHECK(ask(two) == Answer{From::computation, "xyz"});
}

TEST_CASE_FIXTURE(Fleet,
                  "a machine waits for the holder of the lease, and keeps its own lock meanwhile") {
  Print waiter(two), neighbour(two);
  one.executor.meanwhile = [&] {
    CHECK_FALSE(two.actions.take_turn(waiter, turn));
    const int gets = server.gets;
    ActionCache::Turn neighbours;
    CHECK_FALSE(two.actions.take_turn(neighbour, neighbours));
    CHECK((turn.lock && !neighbours.lock && server.gets == gets));
  };
  ask(one);
  CHECK(two.actions.take_turn(waiter, turn));
  CHECK(waiter.source == From::tier);
  CHECK(two.executor.runs == 0);
}

TEST_CASE_FIXTURE(Fleet, "a lease that ends with no result is taken over") {
  Print waiter(two);
  {
    const auto lease = FakeTier(server).lease(waiter.key.name());
    CHECK_FALSE(two.actions.take_turn(waiter, turn));
  }
  CHECK_FALSE(two.actions.take_turn(waiter, turn));
  CHECK(two.actions.take_turn(waiter, turn));
  CHECK(waiter.source == From::computation);
}

TEST_CASE_FIXTURE(Fleet, "a lease that outlasts the limit is passed over") {
  Print waiter(two);
  const auto lease = FakeTier(server).lease(waiter.key.name());
  CHECK_FALSE(two.actions.take_turn(waiter, turn, {}, start));
  CHECK(two.actions.take_turn(waiter, turn, {}, start + 2min));
  CHECK(waiter.source == From::computation);
}

TEST_CASE_FIXTURE(Fleet, "two tiers are asked in their order, and both get a new result") {
  FakeServer near;
  Machine both(path("both"), {&near, &server}), later(path("later"), {&near, &server});
  ask(one);
  CHECK(ask(both) == Answer{From::tier, "two"});
  CHECK(near.gets == 1);

  both.files.write("/first/h", "one");
  later.files.write("/first/h", "one");
  CHECK(ask(both) == Answer{From::computation, "one"});
  CHECK(std::pair(near.values.size(), server.values.size()) == std::pair(1UL, 2UL));
  const int gets = server.gets;
  CHECK(ask(later) == Answer{From::tier, "one"});
  CHECK(server.gets == gets);
}

TEST_CASE_FIXTURE(Fleet, "a memo stays on this machine") {
  Print first(one, {.is_memo = true}), second(one, {.is_memo = true});
  one.actions.get_or_compute(first);
  auto checker = one.checker();
  CHECK(one.actions.look_up(second, checker));
  CHECK((server.gets == 0 && server.values.empty() && server.leases.empty()));
}

TEST_CASE_FIXTURE(Fleet, "the checker reads a file only if its stamp has changed") {
  ask(alone);
  alone.files.reads = 0;
  CHECK(ask(alone).first == From::store);
  CHECK(alone.files.reads == 0);
  alone.files.write("/second/h", "two");
  CHECK(ask(alone).first == From::store);
  CHECK(alone.files.reads == 1);
}

TEST_CASE_FIXTURE(Fleet, "the checker does not trust the stamp of a file that was young") {
  auto& file = alone.files.write("/second/h", "old");
  file.status.is_settled = false;
  ask(alone);
  file.text = "new";
  CHECK(ask(alone) == Answer{From::computation, "new"});
}

TEST_CASE_FIXTURE(Fleet, "the checker tells each kind of input from the others") {
  using enum AccessKind;
  const auto matches = [&](const Input& input, const char* name) {
    return alone.checker().matches(input, name);
  };
  const Input names{.kind = listed, .digest = alone.checker().digest("/second")};
  CHECK((matches({absent}, "/nothing") && !matches({absent}, "/second/h")));
  CHECK((matches({file}, "/second/h") && !matches({file}, "/second")));
  CHECK((matches({folder}, "/second") && !matches({folder}, "/second/h")));
  CHECK_FALSE(matches({static_cast<AccessKind>('?')}, "/second/h"));
  alone.files.write("/second/h", "changed");
  CHECK(matches(names, "/second"));
  alone.files.write("/second/more", "");
  CHECK_FALSE(matches(names, "/second"));
}

TEST_CASE_FIXTURE(Fleet, "inputs move with their root, unless it is pinned") {
  InputSet set{{{AccessKind::read, "include", "h", sha256("two")}}};
  alone.files.write("/moved/h", "two");
  CHECK(alone.checker().is_current(set, {{"include", "/moved"}}));
  CHECK_FALSE(alone.checker().is_current(set, {{"source", "/moved"}}));
  set.pins["include"] = "/second";
  CHECK_FALSE(alone.checker().is_current(set, {{"include", "/moved"}}));
}

TEST_CASE_FIXTURE(Fleet, "the evidence for a result names what was read and what was missing") {
  Print action(alone);
  alone.actions.get_or_compute(action);
  const auto stamp_of = [&](const char* name) {
    return std::string(alone.checker().stamp(name).bytes());
  };
  Evidence evidence;
  auto checker = alone.checker(&evidence);
  action.note_evidence(checker);
  CHECK(evidence.toolchain.contains({"/second/h", Condition::stamp, stamp_of("/second/h")}));
  CHECK(evidence.toolchain.contains(
      {"/first/h", Condition::absent_by_folder_stamp, stamp_of("/first")}));
  CHECK((evidence.is_complete && evidence.records.contains(action.stored_key)));

  alone.files.write("/second/h", "two").status.is_settled = false;
  auto later = alone.checker(&evidence);
  action.note_evidence(later);
  CHECK_FALSE(evidence.is_complete);
}

}  // namespace hawk::test
