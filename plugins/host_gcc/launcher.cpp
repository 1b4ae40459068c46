// The command lines of gcc and clang.
#include <algorithm>

#include "plugins/common/host_compiler.hpp"
#include "plugins/launch/by_text.hpp"
#include "plugins/launch/gcc_command.hpp"

namespace hawk::plugin::gcc {
namespace {

Reading read_command(const Launch& launch) {
  return read_gcc_command(launch, parse_gcc_command(launch.argv()));
}

bool compiles_one_source(const CommandLine& command) {
  const auto inputs = command.inputs(), languages = command.values("-x");
  if (!command.has({"-c"}) || inputs.size() != 1 || languages.size() > 1) return false;
  if (!languages.empty()) return is_listed(languages.front(), "c c++");
  const auto dot = inputs.front().rfind('.');
  return dot != std::string::npos &&
         is_listed(inputs.front().substr(dot), ".c .cc .cpp .cxx .c++ .C");
}

int run_steps(const Launch& launch) {
  const auto command = parse_gcc_command(launch.argv());
  const auto is_plain = [](const Option& each) {
    return each.name.empty() || is_plain_flag(each.name);
  };
  // A script may add flags that are not plain.
  expect(compiles_one_source(command) && std::ranges::all_of(command.options, is_plain) &&
         !has_hidden_options() && !read_start(command.compiler).starts_with("#!"));
  auto preprocess = command.words_without({"-c", "-o", "-MD", "-MMD", "-MP", "-MF", "-MT", "-MQ"});
  Strings defines;
  for (const Option& option : command.options) {
    if (is_listed(option.name, "-D -U")) defines.push_back(option.name + option.value);
  }
  const hawk_step& step = compile_by_text(
      launch, {.compile = launch.argv(),
               .preprocess = preprocess += {"-E"},
               .source = command.inputs().front(),
               .name = "unit",
               .key = command.words_without({"-D", "-U"}),
               .defines = defines,
               .has_debug_info = std::ranges::any_of(command.options, is_debug_flag, &Option::name),
               .starts_early = true});
  launch.print(step.out, step.err);
  return step.status;
}

constexpr const char* compilers[] = {"gcc", "g++", "cc", "c++", "clang", "clang++", nullptr};
constexpr const char* variables[] = {HAWK_GCC_VARIABLES, HAWK_DRIVER_VARIABLES, nullptr};
constexpr const char* sample_command[] = {"g++", "-O2", "-c", nullptr};
constexpr hawk_launcher launcher = {
    sizeof launcher,           compilers, variables, sample_command, read_operation<read_command>,
    steps_operation<run_steps>};

}  // namespace
}  // namespace hawk::plugin::gcc

const hawk_launcher* hawk_plugin_launcher() {
  return &hawk::plugin::gcc::launcher;
}
