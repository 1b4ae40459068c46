// What any plugin owes to its own declarations.
#include <fcntl.h>

#include <future>
#include <thread>

#include "tests/conformance/subject.hpp"
#include "util/files.hpp"

namespace hawk::test {

using namespace std::chrono_literals;

TEST_CASE_FIXTURE(Subject, "takes the archs it lists") {
  std::vector<Request> requests;
  for (const auto& arch : plugin.archs)
    requests.push_back(sample_with_value(3, {{plugin.target + ".arch", arch}}));
  const auto result = context.build(requests);
  for (std::size_t i = 0; i < requests.size(); ++i) {
    INFO(plugin.archs[i]);
    const auto& entry = result.artifacts.at(i).entries.at(plugin.target);
    CHECK(contains(entry.images, plugin.archs[i]));
    CHECK(!entry.binary.empty());
  }
}

TEST_CASE_FIXTURE(Subject, "refuses other archs") {
  for (const auto& arch : {std::string("no_such_arch"), plugin.archs.front() + "9"}) {
    if (contains(plugin.archs, arch)) continue;
    INFO(arch);
    const auto error =
        error_of([&] { build(sample_with_value(3, {{plugin.target + ".arch", arch}})); });
    CHECK(error.kind() == ErrorKind::setting);
    CHECK_HOLDS(error.what(), arch);
  }
}

TEST_CASE_FIXTURE(Subject, "makes every output it declares") {
  for (const auto& emit : plugin.emits) {
    INFO(emit);
    const std::string entry_point = emit == "executable" ? "int main() { return 0; }\n" : "";
    const auto request =
        sample(entry_point + "#define SAMPLE_VALUE 3", {{plugin.target + ".emit", emit}});
    const auto made = build(request), again = build(request);
    CHECK(!made.binary.empty());
    CHECK(again.hit);
    CHECK((again.binary == made.binary));
  }
}

TEST_CASE_FIXTURE(Subject, "heeds -O exactly if it says so") {
  const auto at_level = [&](const char* level) {
    // In the environment, where even a plugin that hawk does not tell could look.
    set_variable("HAWK_OPT_LEVEL", level);
    return build(sample_with_value(3, {{"cache.mode", "off"}})).binary;
  };
  const auto optimised = at_level("O3");
  REQUIRE_MESSAGE((at_level("O3") == optimised), "the same compile must give the same bytes");
  CHECK((at_level("O0") != optimised) == plugin.accepts_opt_level);
}

TEST_CASE_FIXTURE(Subject, "reports the headers it read") {
  write("second/value.h", "#include \"inner.h\"\n");
  write("second/inner.h", "#define SAMPLE_VALUE 3\n");
  const auto request =
      sample("#include <value.h>", {{"include_dirs", {path("first"), path("second")}}});
  const auto before = build(request);
  REQUIRE(build(request).hit);

  write("second/inner.h", "#define SAMPLE_VALUE 5\n");
  const auto edited = build(request);
  CHECK_MESSAGE(!edited.hit, "an edited header went unnoticed");
  CHECK((edited.binary != before.binary));

  write("first/value.h", "#define SAMPLE_VALUE 7\n");
  CHECK_MESSAGE(!build(request).hit, "a header in a place that was searched went unnoticed");
}

TEST_CASE_FIXTURE(Subject, "returns errors with the log") {
  const auto error = error_of([&] { build(sample("#define SAMPLE_VALUE undeclared_on_purpose")); });
  CHECK(error.kind() == ErrorKind::compile);
  CHECK_HOLDS(error.log(), "undeclared_on_purpose");
}

TEST_CASE_FIXTURE(Subject, "is safe from several threads") {
  const auto compile = [&](int value) {
    return build(sample("", {{"defines", "SAMPLE_VALUE=" + std::to_string(value)},
                             {"cache.mode", "off"},
                             {"jobs", 4}}))
        .binary;
  };
  std::vector<std::future<std::string>> together;
  for (int value = 3; value < 7; ++value)
    together.push_back(std::async(std::launch::async, compile, value));
  for (const auto& each : together) each.wait();
  for (int value = 3; value < 7; ++value) CHECK((together[value - 3].get() == compile(value)));
}

TEST_CASE_FIXTURE(Subject, "stops at the time limit") {
  // Any compiler waits for ever to open a pipe that nobody writes to.
  const auto pipe = path("endless.h");
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  const auto release_reader = [&] { return bool(Fd(::open(pipe.c_str(), O_WRONLY | O_NONBLOCK))); };
  auto outcome = std::async(std::launch::async, [&] {
    try {
      build(sample("#include \"" + pipe + "\"\n#define SAMPLE_VALUE 3", {{"timeout", 1}}));
      return ErrorKind::check;
    } catch (const Error& error) {
      return error.kind();
    }
  });
  const bool stopped = outcome.wait_for(15s) == std::future_status::ready;
  while (outcome.wait_for(10ms) != std::future_status::ready) release_reader();
  CHECK(stopped);
  CHECK(outcome.get() == ErrorKind::timeout);
  std::this_thread::sleep_for(300ms);
  CHECK_MESSAGE(!release_reader(), "the compiler is still running");
}

}  // namespace hawk::test
