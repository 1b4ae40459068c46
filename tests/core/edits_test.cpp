// After any edits, the cache gives what a fresh compile gives.
#include <rapidcheck.h>

#include <array>
#include <sstream>

#include "tests/support/sandbox.hpp"

namespace hawk::test {
namespace {

namespace fs = std::filesystem;

// Each value has one digit, so that an edit keeps the file's size.
constexpr const char* prologue = R"(
#include "a.h"
#include <b.h>
#define PASTED(name) <name.h>
#if __has_include(PASTED(c))
#define HAS_C 1
#else
#define HAS_C 0
#endif
#if __has_include("sub/d.h")
#include "sub/d.h"
#endif
#ifndef V_d
#define V_d 0
#endif
#ifndef DEFINE
#define DEFINE 0
#endif
#ifndef FLAG
#define FLAG 0
#endif
#ifndef TOOL
#define TOOL 0
#endif
#define SAMPLE_VALUE (V_a + 10 * V_b + 100 * HAS_C + 200 * V_d + 2000 * DEFINE + 20000 * FLAG + 200000 * TOOL)
)";

constexpr std::array folders = {"src", "first", "second", "env0", "env1"};
constexpr std::array headers = {"a", "b", "c", "sub/d"};

enum class Action {
  write,
  write_keeping_time,
  remove,
  rename,
  swap_folders,
  define,
  flag,
  order,
  environment,
  compiler,
  count
};

struct Edit {
  Action action;
  int folder, header, value;
};

std::ostream& operator<<(std::ostream& out, const Edit& edit) {
  return out << "action " << static_cast<int>(edit.action) << " on " << folders.at(edit.folder)
             << "/" << headers.at(edit.header) << ".h with " << edit.value;
}

class Tree : Sandbox {
 public:
  explicit Tree(const PluginInfo& plugin) : plugin_(plugin) {
    write("last/a.h", "#define V_a 9\n");
    write("last/b.h", "#define V_b 9\n");
    for (const auto* folder : folders) fs::create_directory(path(folder));
    request_.sources = {{write("src/k" + plugin.extensions.front(), prologue + plugin.sample)}};
    request_.settings = {{plugin.target + ".plugin", plugin.name},
                         {plugin.target + ".arch", plugin.archs.front()}};
    for (const auto action : {Action::order, Action::compiler}) apply({action, 0, 0, 0});
  }

  void apply(const Edit& edit) {
    const std::string header = headers.at(edit.header), value = std::to_string(edit.value);
    const auto name = folders.at(edit.folder) + ("/" + header) + ".h";
    const std::string other = folders.at((edit.folder + 1 + edit.value) % folders.size());
    std::error_code may_be_missing;
    const auto old_time = fs::last_write_time(path(name), may_be_missing);
    const bool existed = !may_be_missing;
    switch (edit.action) {
      case Action::write:
      case Action::write_keeping_time:
        write(name, "#define V_" + header.substr(header.size() - 1) + " " + value + "\n");
        if (existed && edit.action == Action::write_keeping_time)
          fs::last_write_time(path(name), old_time);
        break;
      case Action::remove:
        fs::remove(path(name));
        break;
      case Action::rename:
        fs::rename(path(name), path(other + "/" + header + ".h"), may_be_missing);
        break;
      case Action::swap_folders:
        fs::rename(path("first"), path("moving"));
        fs::rename(path("second"), path("first"));
        fs::rename(path("moving"), path("second"));
        break;
      default:
        change_settings(edit.action, edit.value);
    }
  }

  bool agrees_with_fresh_compile() const {
    const auto cached = only_entry(cached_.build(request_));
    (cached.hit ? hits : misses) += 1;
    RC_ASSERT(cached.hit == cached.changed.empty());
    return cached.binary == only_entry(fresh_.build(request_)).binary;
  }

  static inline int hits = 0, misses = 0;

 private:
  void change_settings(Action action, int number) {
    const auto value = std::to_string(number);
    if (action == Action::define) request_.settings["defines"] = "DEFINE=" + value;
    if (action == Action::flag) request_.settings[plugin_.name + ".flags"] = "-DFLAG=" + value;
    if (action == Action::order) {
      request_.settings["include_dirs"] = {path(number % 2 ? "second" : "first"),
                                           path(number % 2 ? "first" : "second")};
      set_last_resort();
    }
    if (action == Action::environment) {
      environment_ = path(number % 2 ? "env1" : "env0") + ":";
      set_last_resort();
    }
    if (action == Action::compiler && plugin_.name != "nvrtc") {
      const auto program = plugin_.name == "host_gcc" ? "g++" : plugin_.name;
      const auto script = "#!/bin/sh\nexec " + program + " -DTOOL=" + value + " \"$@\"\n";
      request_.settings[plugin_.name + ".path"] = write("bin/compiler", script, 0777);
    }
  }

  // NVRTC reads no variables, so there the same folders come last among the include folders.
  void set_last_resort() {
    set_variable("CPATH", environment_ + path("last"));
    if (plugin_.name == "nvrtc") set_variable("HAWK_INCLUDE_DIRS", environment_ + path("last"));
  }

  const PluginInfo& plugin_;
  const Context cached_ = context(), fresh_ = context({{"cache.mode", "off"}});
  Request request_;
  std::string environment_;
};

rc::Gen<std::vector<Edit>> edits(std::size_t count) {
  const auto below = [](std::size_t end) {
    return rc::gen::resize(100, rc::gen::inRange(0, static_cast<int>(end)));
  };
  // Writes get the extra numbers, since there must be headers before much else matters.
  const auto action = rc::gen::map(below(static_cast<int>(Action::count) + 6), [](int number) {
    return static_cast<Action>(number < static_cast<int>(Action::count) ? number : number % 2);
  });
  return rc::gen::container<std::vector<Edit>>(
      count,
      rc::gen::construct<Edit>(action, below(folders.size()), below(headers.size()), below(3)));
}

}  // namespace

TEST_CASE("after each random edit, the output equals a fresh compile's") {
  Sandbox outer;
  for (const auto& plugin : outer.context().plugins().plugins) {
    INFO(plugin.name);
    if (!plugin.available) {
      MESSAGE("skipped: ", plugin.reason);
      continue;
    }
    // The slow compilers get fewer edits. RC_PARAMS in the environment chooses another seed.
    const bool is_fast = plugin.name == "host_gcc" || plugin.name == "nvrtc";
    rc::detail::TestParams parameters;
    parameters.seed = std::getenv("RC_PARAMS") ? rc::detail::configuration().testParams.seed : 2026;
    parameters.maxSuccess = is_fast ? 4 : 1;
    parameters.disableShrinking = !is_fast;
    Tree::hits = Tree::misses = 0;
    const auto result = rc::detail::checkTestable(
        [&] {
          Tree tree(plugin);
          RC_ASSERT(tree.agrees_with_fresh_compile());
          for (const auto& edit : *edits(is_fast ? 40 : 24)) {
            tree.apply(edit);
            RC_ASSERT(tree.agrees_with_fresh_compile());
          }
        },
        rc::detail::TestMetadata{}, parameters);
    std::ostringstream report;
    rc::detail::printResultMessage(result, report);
    CHECK_MESSAGE(result.is<rc::detail::SuccessResult>(), report.str());
    CHECK_MESSAGE(Tree::hits > 0, "a cache that never hits proves nothing");
    CHECK(Tree::misses > 1);
  }
}

}  // namespace hawk::test
