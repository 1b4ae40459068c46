// The C++ API, with the real compilers.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <set>
#include <thread>

#include "hawk/cache.hpp"
#include "tests/support/sandbox.hpp"
#include "util/files.hpp"

namespace hawk::test {
namespace {

Request host_source(const std::string& text, Settings settings = {}) {
  return {.sources = {{"k.cpp", text}}, .settings = std::move(settings)};
}

Request returning(int value) {
  return host_source("extern \"C\" int f() { return " + std::to_string(value) + "; }");
}

struct Building : Sandbox {
  int call(const Entry& entry, const std::string& symbol = "f") {
    void* library =
        ::dlopen(write(std::to_string(++loaded) + ".so", entry.binary).c_str(), RTLD_NOW);
    REQUIRE(library);
    void* function = ::dlsym(library, symbol.c_str());
    REQUIRE(function);
    return reinterpret_cast<int (*)()>(function)();
  }
  Entry build(const Request& request) const { return only_entry(hawk.build(request)); }

  const Context hawk = context();
  int loaded = 0;
};

}  // namespace

TEST_CASE_FIXTURE(Building, "an object from memory is linked as it is") {
  for (const int value : {3, 4}) {
    Request part = returning(value);
    part.settings["host.emit"] = "object";
    Request both = host_source("extern \"C\" int f();\nextern \"C\" int g() { return 2 * f(); }");
    both.sources.push_back({"part.o", build(part).binary});
    CHECK(call(build(both), "g") == 2 * value);
  }
}

TEST_CASE_FIXTURE(Building, "a host kernel is built, loaded and called, and then hits") {
  const auto result = hawk.build(returning(42));
  CHECK(result.artifacts.at(0).name == "k");
  const auto entry = result.artifacts.at(0).entries.at("host");
  CHECK(!entry.hit);
  CHECK(entry.changed == std::vector<Change>{{"new", "k.cpp"}});
  CHECK(entry.kernels.at(0).symbol == "f");
  CHECK(call(entry) == 42);

  const auto again = only_entry(context().build(returning(42)));
  CHECK(again.hit);
  CHECK(again.key == entry.key);
  CHECK(call(again) == 42);
}

TEST_CASE_FIXTURE(Building, "editing a header in memory is a miss on every plugin") {
  for (const auto& plugin : hawk.plugins().plugins) {
    INFO(plugin.name);
    if (!plugin.available) {
      MESSAGE("skipped: ", plugin.reason);
      continue;
    }
    Request request{.sources = {{"k" + plugin.extensions.front(),
                                 "#include \"lib/value.h\"\n" + plugin.sample}},
                    .headers = {{"lib/value.h", "#include \"inner.h\""},
                                {"lib/inner.h", "#define SAMPLE_VALUE 3"}},
                    .settings = {{plugin.target + ".plugin", plugin.name},
                                 {plugin.target + ".arch", plugin.archs.front()}}};
    const auto before = build(request);
    CHECK(build(request).hit);
    request.headers["lib/inner.h"] = "#define SAMPLE_VALUE 5";
    const auto after = build(request);
    CHECK(!after.hit);
    CHECK((after.binary != before.binary));
    REQUIRE(after.changed.size() == 1);
    CHECK(after.changed[0].name == "lib/inner.h");
  }
}

TEST_CASE_FIXTURE(Building, "a file's source can include a header from memory") {
  const auto source = write("k.cpp", "#include <v.h>\nextern \"C\" int f() { return V; }");
  CHECK(call(build({.sources = {{source}}, .headers = {{"v.h", "#define V 8"}}})) == 8);
}

TEST_CASE_FIXTURE(Building, "names from memory stay inside the work folder") {
  for (const auto* name : {"../k.h", "/k.h", "a/../../k.h", "", "a\nb.h"}) {
    auto request = returning(1);
    request.headers[name] = "";
    CHECK(error_of([&] { build(request); }).kind() == ErrorKind::usage);
  }
  CHECK(error_of([&] { build({}); }).kind() == ErrorKind::usage);
}

TEST_CASE_FIXTURE(Building, "name expressions instantiate host templates") {
  const auto entry = build(host_source("template <int N> int get() { return N; }",
                                       {{"name_expressions", {"get<6 * 7>"}}}));
  CHECK(entry.kernels.at(0).name == "get<6 * 7>");
  CHECK(call(entry, entry.kernels.at(0).symbol) == 42);
}

TEST_CASE_FIXTURE(Building, "one failure does not keep the others from being built") {
  const std::vector requests = {host_source("int f() { return nothing; }"), returning(2)};
  try {
    hawk.build(requests);
    FAIL("it built");
  } catch (const BuildError& error) {
    CHECK(error.kind() == ErrorKind::compile);
    CHECK_HOLDS(error.log(), "k.cpp:1:18: error");
    CHECK(call(only_entry(error.partial())) == 2);
  }
}

TEST_CASE_FIXTURE(Building, "threads that share a context compile each key once") {
  std::vector<std::future<Result>> results;
  for (int i = 0; i < 12; ++i) {
    results.push_back(
        std::async(std::launch::async, [&, i] { return hawk.build(returning(i % 3)); }));
  }
  std::size_t compiles = 0;
  for (int i = 0; i < 12; ++i) {
    const auto entry = only_entry(results[i].get());
    compiles += entry.compiled.size();
    CHECK(call(entry) == i % 3);
  }
  CHECK(compiles == 3);
}

TEST_CASE_FIXTURE(Building, "a build reports progress, and can be cancelled") {
  REQUIRE(::mkfifo(path("endless.h").c_str(), 0600) == 0);
  std::atomic<int> polls = 0;
  std::string current;
  const BuildOptions options{
      .cancelled = [&] { return !current.empty() && ++polls > 5; },
      .progress = [&](const Progress& progress) { current = progress.current; }};
  const auto request = host_source("#include <endless.h>", {{"include_dirs", path("")}});
  CHECK(error_of([&] { hawk.build(request, options); }).kind() == ErrorKind::cancelled);
  CHECK(current == "k.cpp (native)");
}

TEST_CASE_FIXTURE(Building, "a forked child and its parent both go on using the cache") {
  build(returning(1));
  for (const bool child_builds : {false, true}) {
    const pid_t child = ::fork();
    if (child == 0) {
      const auto is_quiet_hit = [&](int value) {
        const auto result = hawk.build(returning(value));
        return result.warnings.empty() && result.artifacts.at(0).entries.at("host").hit;
      };
      ::_exit(!child_builds || (is_quiet_hit(1) && !is_quiet_hit(2) && is_quiet_hit(2)) ? 0 : 1);
    }
    int status = -1;
    ::waitpid(child, &status, 0);
    CHECK(status == 0);
    const auto result = hawk.build(returning(child_builds ? 2 : 1));
    CHECK(only_entry(result).hit);
    CHECK(result.warnings.empty());
  }
}

TEST_CASE_FIXTURE(Building, "without the environment, compilers do not see it either") {
  write("dir/v.h", "");
  set_variable("CPATH", path("dir"));
  const auto request = host_source("#include <v.h>");
  CHECK(!build(request).binary.empty());
  const Context closed({.settings = {{"cache.dir", path("cache")}}, .use_environment = false});
  CHECK(error_of([&] { closed.build(request); }).kind() == ErrorKind::compile);
}

TEST_CASE_FIXTURE(Sandbox, "a call that is repeated at once still sees every change") {
  const auto hawk = context();
  const auto source = write("k.cpp", "#include \"a.h\"\nint k() { return A + B; }");
  write("inc/a.h", "#define A 1\n#ifndef B\n#define B 1\n#endif");
  const Request request{.sources = {{source}},
                        .settings = {{"include_dirs", path("inc")}, {"host.emit", "object"}}};
  std::set<std::string> binaries;
  const auto is_new_then_hits = [&] {
    const auto first = only_entry(hawk.build(request));
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    for (int i = 0; i < 4; ++i) {
      const auto again = only_entry(hawk.build(request));
      CHECK((again.hit && again.binary == first.binary));
    }
    return !first.hit && binaries.insert(first.binary).second;
  };
  CHECK(is_new_then_hits());
  write("inc/a.h", "#define A 2\n#ifndef B\n#define B 1\n#endif");
  CHECK(is_new_then_hits());
  write("a.h", "#define A 10\n#ifndef B\n#define B 1\n#endif");
  CHECK(is_new_then_hits());
  {
    const SettingsScope scope(Settings{{"defines", "B=100"}});
    CHECK(is_new_then_hits());
  }
  set_variable("HAWK_DEFINES", "B=200");
  CHECK(is_new_then_hits());
  cache::clear(hawk);
  CHECK(!only_entry(hawk.build(request)).hit);
}

}  // namespace hawk::test
