// After any edits, the cache, a bundle and a remote give what a fresh compile gives.
//
// HAWK_TEST_EDITS sets a number of edits, for g++ alone, and RC_PARAMS another seed.
#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "hawk/bundle.hpp"
#include "tests/support/sandbox.hpp"
#include "util/files.hpp"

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
#include <outer.h>
#ifndef PREFIX
#define PREFIX 0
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
#define SAMPLE_VALUE (V_a + 10 * V_b + 100 * HAS_C + 200 * V_d + 2000 * DEFINE + 20000 * FLAG + 200000 * TOOL + 600000 * PREFIX + 1800000 * V_inner)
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
  link_tool,
  link_prefix,
  link_folder,
  debug_info,
  ship,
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
    if (plugin.name == "host_gcc") {
      request_.settings["host.emit"] = "object";
      // The optimiser would only add time, as what the edits change is a constant in the code.
      request_.settings["opt_level"] = "O0";
    }
    for (const std::string value : {"0", "1", "2"}) {
      // These three are alike but for a file that each reaches by its real path.
      write("folder" + value + "/outer.h", "#include \"inner.h\"\n");
      write("folder" + value + "/inner.h", "#define V_inner " + value + "\n");
      write("prefix" + value + "/flags.h", "-DPREFIX=" + value);
      write("prefix" + value + "/tool",
            "#!/bin/sh\nreal=$(readlink -f \"$0\")\nread -r flags < \"${real%/*}/flags.h\"\nexec " +
                program() + " $flags \"$@\"\n",
            0777);
    }
    for (const auto action : {Action::order, Action::compiler, Action::link_tool,
                              Action::link_prefix, Action::link_folder}) {
      apply({action, 0, 0, 0});
    }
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
      case Action::link_tool:
        point("tool", edit.value == 0 ? "prefix/tool" : path("prefix" + value + "/tool"));
        break;
      case Action::link_prefix:
        point("prefix", "prefix" + value);
        break;
      case Action::link_folder:
        point("src/a_link_with_a_long_name", "../folder" + value);
        break;
      case Action::ship:
        bundle::write(fresh_.build(request_), path("bundle"));
        shipped_toolchain_ = toolchain();
        break;
      default:
        change_settings(edit.action, edit.value);
    }
  }

  // The second machine fetches what the first has compiled, and a repeated call takes a shortcut.
  bool agrees_with_fresh_compile() {
    ++rounds_;
    std::swap(first_, second_);
    std::vector contexts{first_, second_, first_};
    contexts.push_back(shipped_toolchain_ == toolchain() ? &with_bundle_ : second_);
    const auto fresh = only_entry(fresh_.build(request_)).binary;
    return std::ranges::all_of(contexts, [&](const Context* each) {
      const auto cached = only_entry(each->build(request_));
      ++origins[cached.origin];
      RC_ASSERT(cached.hit == cached.changed.empty());
      if (cached.binary != fresh)
        RC_LOG() << "wrong from " << cached.origin << " in round " << rounds_;
      return cached.binary == fresh;
    });
  }

  static inline std::map<std::string, int> origins;

 private:
  std::string program() const { return plugin_.name == "host_gcc" ? "g++" : plugin_.name; }

  void point(const std::string& link, const std::string& target) const {
    fs::remove(path(link));
    fs::create_symlink(target, path(link));
  }

  // A bundle rightly answers whatever the toolchain and the compiler's environment are.
  std::string toolchain() const {
    return read_start(path("bin/compiler")) + real_path(path("tool")) + environment_;
  }

  Context machine(const std::string& name) const {
    return context({{"cache.dir", path(name)}, {"cache.remote", "file://" + path("remote")}});
  }

  void change_settings(Action action, int number) {
    const auto value = std::to_string(number);
    if (action == Action::define) request_.settings["defines"] = "DEFINE=" + value;
    if (action == Action::flag) flag_ = number;
    if (action == Action::debug_info) has_debug_info_ = number != 0 && plugin_.name == "host_gcc";
    request_.settings[plugin_.name + ".flags"] =
        "-DFLAG=" + std::to_string(flag_) + (has_debug_info_ ? " -g" : "");
    if (action == Action::order) {
      request_.settings["include_dirs"] = {path(number % 2 ? "second" : "first"),
                                           path(number % 2 ? "first" : "second"),
                                           path("src/a_link_with_a_long_name")};
      set_last_resort();
    }
    if (action == Action::environment) {
      environment_ = path(number % 2 ? "env1" : "env0") + ":";
      set_last_resort();
    }
    if (action == Action::compiler && plugin_.name != "nvrtc") {
      const auto script = "#!/bin/sh\nexec " + path("tool") + " -DTOOL=" + value + " \"$@\"\n";
      request_.settings[plugin_.name + ".path"] = write("bin/compiler", script, 0777);
    }
  }

  // NVRTC reads no variables, so there the same folders come last among the include folders.
  void set_last_resort() {
    set_variable("CPATH", environment_ + path("last"));
    if (plugin_.name == "nvrtc") set_variable("HAWK_INCLUDE_DIRS", environment_ + path("last"));
  }

  const PluginInfo& plugin_;
  const Context one_ = machine("one"), two_ = machine("two");
  const Context with_bundle_ =
      context({{"cache.dir", path("one")}, {"bundle_path", path("bundle")}});
  const Context fresh_ = context({{"cache.mode", "off"}});
  const Context *first_ = &one_, *second_ = &two_;
  int rounds_ = 0, flag_ = 0;
  bool has_debug_info_ = false;
  std::string shipped_toolchain_;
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
  const char* variable = std::getenv("HAWK_TEST_EDITS");
  const int wanted_edits = variable ? std::stoi(variable) : 0;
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
    parameters.maxSuccess = plugin.name == "host_gcc" ? 4 : is_fast ? 2 : 1;
    if (wanted_edits) {
      if (plugin.name != "host_gcc") continue;
      parameters.maxSuccess = wanted_edits / 40;
    }
    parameters.disableShrinking = !is_fast || wanted_edits;
    Tree::origins = {};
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
    for (const auto& [origin, count] : Tree::origins) MESSAGE(origin, ": ", count);
    // A cache that never hits proves nothing.
    CHECK(Tree::origins["compiler"] > 1);
    CHECK(Tree::origins["cache"] > 0);
    CHECK(Tree::origins["remote"] > 0);
    if (plugin.name == "host_gcc") CHECK(Tree::origins["bundle"] > 0);
  }
}

}  // namespace hawk::test
