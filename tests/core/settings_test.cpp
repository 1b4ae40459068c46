#include <future>

#include "hawk/config.hpp"
#include "tests/support/sandbox.hpp"

namespace hawk::test {
namespace {

struct Layered : Sandbox {
  Context with_project(const std::string& text, bool use_environment = true) const {
    return Context({.settings = {{"cache.dir", path("cache")}},
                    .project = config::read(write("hawk.toml", text)),
                    .use_environment = use_environment});
  }
  Setting resolved(const std::string& name, const Value& value) const {
    return context().settings({.settings = {{name, value}}}).settings.at(name);
  }
  std::string complaint(const std::string& name, const Value& value) const {
    const auto error = error_of([&] { resolved(name, value); });
    CHECK(error.kind() == ErrorKind::setting);
    return error.what();
  }
};

}  // namespace

TEST_CASE_FIXTURE(Layered, "opt_level: call, scope, environment, kernel, project, default") {
  CHECK(context().opt_level() == "O3");
  const auto context = with_project("opt_level = 'O2'");
  const auto origin = [&](const Request& request = {}) {
    const auto setting = context.settings(request).settings.at("opt_level");
    return setting.value.text() + " " + std::string(to_string(setting.from));
  };
  CHECK(origin() == "O2 project");
  const Request kernel{.project_settings = {{"opt_level", "O0", "hawk.toml:9"}}};
  CHECK(origin(kernel) == "O0 project");
  set_variable("HAWK_OPT_LEVEL", "O1");
  CHECK(origin(kernel) == "O1 env");
  {
    const SettingsScope outer(Settings{{"opt_level", "O3"}});
    const SettingsScope inner(Settings{{"opt_level", "O0"}});
    CHECK(origin() == "O0 scope");
    CHECK(origin({.settings = {{"opt_level", "O2"}}}) == "O2 call");
    CHECK(std::async(std::launch::async, [&] { return origin(); }).get() == "O1 env");
  }
  CHECK(context.opt_level() == "O1");
  CHECK(context.opt_level("O0") == "O0");
  set_variable("HAWK_OPT_LEVEL", "");
  CHECK(origin() == "O2 project");
}

TEST_CASE_FIXTURE(Layered, "cuda.arch: call, environment, project, default") {
  set_variable("CUDA_VISIBLE_DEVICES", "");
  CHECK(context().arch("cuda") == Strings{"sm_61"});
  const auto context = with_project("cuda.arch = ['sm_86', 'sm_80']");
  CHECK(context.arch("cuda") == Strings{"sm_80", "sm_86"});
  set_variable("HAWK_CUDA_ARCH", "8.9");
  CHECK(context.arch("cuda") == Strings{"sm_89"});
  CHECK(context.arch("cuda", "sm_90") == Strings{"sm_90"});
  CHECK(error_of([&] { context.arch("cdua"); }).kind() == ErrorKind::usage);
}

TEST_CASE_FIXTURE(Layered, "an embedding library can switch the environment off") {
  set_variable("HAWK_OPT_LEVEL", "nonsense");
  CHECK(with_project("opt_level = 1", false).opt_level() == "O1");
}

TEST_CASE_FIXTURE(Layered, "defines, include folders and flags add up") {
  set_variable("HAWK_DEFINES", "B=env 'C=two words'");
  set_variable("HAWK_INCLUDE_DIRS", "/e1:/e2");
  set_variable("HAWK_HOST_GCC_FLAGS", "-fenv");
  const auto settings =
      with_project("defines = {A = 1, B = 1}\ninclude_dirs = ['p']\nhost_gcc.flags = ['-fproject']")
          .settings({.settings = {{"defines", {"A=call"}},
                                  {"include_dirs", {"/c", "/e2"}},
                                  {"host_gcc.flags", "-fcall"}}})
          .settings;
  CHECK(settings.at("defines").value.items() == Strings{"A=call", "B=env", "C=two words"});
  CHECK(settings.at("include_dirs").value.items() == Strings{"/c", "/e2", "/e1", path("p")});
  CHECK(settings.at("host_gcc.flags").value.items() == Strings{"-fproject", "-fenv", "-fcall"});
}

TEST_CASE_FIXTURE(Layered, "values are read as people write them") {
  for (const auto* level : {"2", "o2", "-O2", " O2 "})
    CHECK(resolved("opt_level", level).value.text() == "O2");
  CHECK(resolved("std", 20).value.text() == "c++20");
  CHECK(resolved("std", "C++20").value.text() == "c++20");
  CHECK(resolved("cache.mode", "Read_Only").value.text() == "read-only");
  CHECK(resolved("cuda.ptx_fallback", "No").value.text() == "false");
  CHECK(resolved("cuda.ptx_fallback", false).value.text() == "false");
  CHECK(resolved("name_expressions", "f<int, 2>; g").value.items() == Strings{"f<int, 2>", "g"});
  set_variable("HOME", "/home/someone");
  CHECK(resolved("temp_dir", "~/tmp").value.text() == "/home/someone/tmp");
}

TEST_CASE_FIXTURE(Layered, "a bad value is named, with its place and the nearest choice") {
  CHECK_HOLDS(complaint("opt_level", "O4"), "opt_level: 'O4' is not one of O0, O1, O2, O3");
  CHECK_HOLDS(complaint("cache.mode", "readonly"), "did you mean 'read-only'?");
  CHECK_HOLDS(complaint("cuda.plugin", "nvrt"), "did you mean 'nvrtc'?");
  CHECK_HOLDS(complaint("jobs", -1), "whole number");
  CHECK_HOLDS(complaint("timeout", "nan"), "not a time");
  CHECK_HOLDS(complaint("cache.max_size", 5), "1MiB or more");
  CHECK_HOLDS(complaint("defines", "2X=1"), "macro name");
  CHECK_HOLDS(complaint("defines", Strings{"A=1\n#include <x>"}), "line break");
  CHECK_HOLDS(complaint("host_gcc.flags", "'-g"), "never closed");
  CHECK_HOLDS(complaint("std", {"c++17", "c++20"}), "give one value");
  CHECK_HOLDS(error_of([&] { with_project("\nopt_level = 9").opt_level(); }).what(),
              "hawk.toml:2)");
  set_variable("HAWK_CUDA_ARCH", "sm90");
  CHECK_HOLDS(error_of([&] { context().arch("cuda"); }).what(),
              "cuda.arch (HAWK_CUDA_ARCH): 'sm90'");
}

TEST_CASE_FIXTURE(Layered, "an unknown key is an error, but an absent plugin's table only warns") {
  const auto complaint_about = [&](const char* text) {
    return std::string(error_of([&] { with_project(text).opt_level(); }).what());
  };
  CHECK_HOLDS(complaint_about("opt_levle = 2"), "hawk.toml:1); did you mean 'opt_level'?");
  CHECK_HOLDS(complaint_about("[cdua]\narch = 80"), "did you mean 'cuda.arch'?");
  CHECK_HOLDS(complaint_about("[CUDA]\narch = 80"), "did you mean 'cuda.arch'?");
  CHECK_HOLDS(complaint_about("[cuda]\nopt_level = 2"), "did you mean 'opt_level'?");
  CHECK(with_project("[metal]\narch = 'm3'").settings().warnings.at(0).name == "unknown-table");

  set_variable("HAWK_UNRELATED_THING", "1");
  CHECK(context().opt_level() == "O3");
  set_variable("HAWK_OPTLEVEL", "1");
  CHECK_HOLDS(complaint_about(""), "did you mean HAWK_OPT_LEVEL?");
}

TEST_CASE_FIXTURE(Layered, "the number of archs is limited") {
  Strings many;
  for (int capability = 100; capability < 300; ++capability)
    many.push_back("sm_" + std::to_string(capability));
  CHECK_HOLDS(complaint("cuda.arch", many), "from 1 to 128");
}

}  // namespace hawk::test
