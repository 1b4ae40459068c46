// What a plugin owes if it wraps its compiler's own command line.
#include "modules/launcher/launcher.hpp"
#include "tests/conformance/subject.hpp"
#include "util/files.hpp"

namespace hawk::test {
namespace {

using launcher::Event;

class Wrapping : public Subject {
 public:
  Wrapping() {
    if (command.empty()) MESSAGE("skipped: it has no hawk_launcher with a sample_command");
    write_sample("");
    write("value.h", "#define SAMPLE_VALUE VALUE\n");
  }

  void write_sample(const std::string& prologue) const {
    write(source_, prologue + "#include \"value.h\"\n" + plugin.sample);
  }

  launcher::Launched launch(const Strings& flags, const Context& with) const {
    Strings argv = command;
    argv.insert(argv.end(), flags.begin(), flags.end());
    argv.insert(argv.end(), {path(source_), "-o", path("output")});
    remove_tree(path("output"));
    const auto launched = launcher::launch(with, argv);
    REQUIRE_MESSAGE(launched.has_value(), "its sample_command is none of its compilers");
    return launched.value_or(launcher::Launched());
  }

  // Returns what became of the command, and its output.
  std::pair<Event::Kind, std::string> compile(const Strings& flags, const Context& with) const {
    const auto launched = launch(flags, with);
    REQUIRE_MESSAGE((!launched.replacement && launched.status == 0), launched.event.reason,
                    launched.event.detail, launched.err);
    return {launched.event.kind, std::string(MappedFile(path("output"), "the output").bytes())};
  }

  const Strings command = launcher::sample_command(context, plugin.name);

 private:
  const std::string source_ = "sample" + (plugin.extensions.empty() ? "" : plugin.extensions[0]);
};

}  // namespace

TEST_CASE_FIXTURE(Wrapping, "a wrapped command hits the second time") {
  if (command.empty()) return;
  const auto first = compile({"-DVALUE=3"}, context), second = compile({"-DVALUE=3"}, context);
  CHECK(first.first == Event::miss);
  CHECK(second.first == Event::hit);
  CHECK((first.second == second.second));
}

TEST_CASE_FIXTURE(Wrapping, "stored steps give what new ones do") {
  if (command.empty()) return;
  int caches = 0;
  const auto check = [&](const Strings& flags) {
    const auto empty = Sandbox::context({{"plugin_path", path("plugins")},
                                         {"cache.dir", path("empty" + std::to_string(++caches))}});
    CHECK((compile(flags, context).second == compile(flags, empty).second));
  };
  compile({"-DVALUE=3"}, context);
  check({"-DVALUE=5", "-DUNUSED"});
  write("value.h", "#define SAMPLE_VALUE (VALUE + 4)\n");
  check({"-DVALUE=3"});
}

TEST_CASE_FIXTURE(Wrapping, "a wrapped command fails as its compiler does") {
  if (command.empty()) return;
  write_sample("#error this is the message\n");
  const auto failed = launch({"-DVALUE=3"}, context);
  CHECK(failed.status != 0);
  CHECK_HOLDS(failed.out + failed.err, "this is the message");
}

TEST_CASE_FIXTURE(Wrapping, "passes on a command that compiles nothing") {
  if (command.empty()) return;
  const auto launched = launcher::launch(context, {command.front(), "--version"});
  CHECK((launched && launched->replacement));
}

}  // namespace hawk::test
