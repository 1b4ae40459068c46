// Builds in the background.
#include "hawk/batch.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "tests/support/sandbox.hpp"
#include "util/files.hpp"

namespace hawk::test {
namespace {

using namespace std::chrono_literals;

struct Batching : Sandbox {
  Batching() { REQUIRE(::mkfifo(path("endless.h").c_str(), 0600) == 0); }

  static Request echo(const std::string& text) { return {.sources = {{"k.echo", text}}}; }
  Request endless() const { return {.sources = {{"k.cpp", "#include <" + path("endless.h>")}}}; }
  /// The pipe's other end, if a compiler has it open. That waits until this is closed.
  Fd writer() const { return Fd(::open(path("endless.h").c_str(), O_WRONLY | O_NONBLOCK)); }
  Fd wait_for_compiler() const {
    for (int tries = 0; tries < 6000; ++tries, std::this_thread::sleep_for(10ms)) {
      if (auto end = writer()) return end;
    }
    FAIL("no compiler started");
    return Fd();
  }

  const Context hawk = context({{"plugin_path", FAKES_DIR}});
};

}  // namespace

TEST_CASE_FIXTURE(Batching, "each request of a batch has its own result or error") {
  Request half_built = echo("half"), bad_setting = echo("");
  half_built.targets = {"echo", "host"};
  bad_setting.settings = {{"cache.mode", "sideways"}};
  // All have one name, so only their places tell them apart.
  const Batch batch(hawk, {{}, echo("one"), half_built, echo("two"), bad_setting, echo("three")});
  CHECK(error_of([&] { batch.result(0); }).kind() == ErrorKind::usage);
  CHECK(only_entry(batch.result(1)).binary == "one");
  CHECK_HOLDS(error_of([&] { batch.result(2); }).log(), "half");
  CHECK(only_entry(batch.result(3)).binary == "two");
  CHECK_HOLDS(error_of([&] { batch.result(4); }).what(), "sideways");
  CHECK(only_entry(batch.result(5)).binary == "three");
  CHECK_HOLDS(error_of([&] { batch.result(6); }).what(), "no request at place 6");
  CHECK(Batch(hawk, {}).wait_for(std::chrono::hours::max()));
}

TEST_CASE_FIXTURE(Batching, "cancelling a batch stops its compilers, and keeps its hits") {
  hawk.build(echo("known"));
  const Batch batch(hawk, {endless(), echo("known")});
  const Fd held = wait_for_compiler();
  CHECK(!batch.wait_for(0s));
  CHECK(!batch.wait_for(20ms));
  batch.cancel();
  CHECK(batch.wait_for(60s));
  CHECK(error_of([&] { batch.result(0); }).kind() == ErrorKind::cancelled);
  CHECK(only_entry(batch.result(1)).hit);
}

TEST_CASE_FIXTURE(Batching, "a batch that is replaced stops its compilers") {
  Batch batch(hawk, {endless()});
  const Fd held = wait_for_compiler();
  batch = Batch(hawk, {echo("next")});
  CHECK(only_entry(batch.result(0)).binary == "next");
  // A killed process takes a moment to close its files.
  for (int tries = 0; tries < 1000 && writer(); ++tries) std::this_thread::sleep_for(10ms);
  CHECK(!writer());
}

TEST_CASE_FIXTURE(Batching, "a batch keeps the folder, environment and scopes of its start") {
  write("then/k.cpp", "#include \"k.h\"\nstatic_assert(SCOPED + FROM_VARIABLE + IN_HEADER == 7);");
  write("then/include/k.h", "#define IN_HEADER 4");
  const auto before = std::filesystem::current_path();
  std::promise<void> changed;
  const BuildOptions once_changed{
      .trace = [ready = changed.get_future().share()](const TraceEvent&) { ready.wait(); }};
  std::optional<Batch> batch;
  {
    std::filesystem::current_path(path("then"));
    set_variable("HAWK_DEFINES", "FROM_VARIABLE=2");
    const auto scope = set_default_settings({{"defines", "SCOPED=1"}});
    batch.emplace(
        hawk,
        std::vector<Request>{{.sources = {{"k.cpp"}}, .settings = {{"include_dirs", "include"}}}},
        once_changed);
  }
  std::filesystem::current_path(before);
  set_variable("HAWK_DEFINES", "FROM_VARIABLE=0");
  changed.set_value();
  CHECK(!only_entry(batch->result(0)).binary.empty());
}

TEST_CASE_FIXTURE(Batching, "a forked child neither waits for its parent's batch nor stops it") {
  const Batch ended(hawk, {echo("ended")});
  ended.result(0);
  std::optional<Batch> running(std::in_place, hawk, std::vector{endless()});
  const Fd held = wait_for_compiler();
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(60);
    const bool is_refused = holds(error_of([&] { running->result(0); }).what(), "after a fork");
    running.reset();
    ::_exit(is_refused && only_entry(ended.result(0)).binary == "ended" ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(!running->wait_for(50ms));
}

}  // namespace hawk::test
