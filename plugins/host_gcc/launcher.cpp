// The command lines of gcc and clang.
#include <algorithm>

#include "plugins/common/host_compiler.hpp"
#include "plugins/host_gcc/precompiled.hpp"
#include "plugins/launch/by_text.hpp"
#include "plugins/launch/gcc_command.hpp"

namespace hawk::plugin::gcc {
namespace {

bool compiles_one_source(const CommandLine& command) {
  const auto inputs = command.inputs(), languages = command.values("-x");
  if (!command.has({"-c"}) || inputs.size() != 1 || languages.size() > 1) return false;
  if (!languages.empty()) return is_listed(languages.front(), "c c++");
  const auto dot = inputs.front().rfind('.');
  return dot != std::string::npos &&
         is_listed(inputs.front().substr(dot), ".c .cc .cpp .cxx .c++ .C");
}

bool links_objects_in_place(const CommandLine& command) {
  return !command.has({"-c", "-S", "-x"}) &&
         std::ranges::all_of(command.inputs(), [](const auto& input) {
           return !input.starts_with('/') && input.ends_with(".o");
         });
}

Reading read_command(const Launch& launch) {
  const auto command = parse_gcc_command(launch.argv(), launch.word_reader());
  // Clang puts a source's path into the names of lambdas.
  const bool is_movable = (compiles_one_source(command) || links_objects_in_place(command)) &&
                          has_only_plain_options(command) && is_gcc_program(command.compiler);
  return read_gcc_command(launch, command, is_movable);
}

int run_steps(const Launch& launch) {
  const auto command = parse_gcc_command(launch.argv(), launch.word_reader());
  // A script may add flags that are not plain.
  expect(compiles_one_source(command) && has_only_plain_options(command) &&
         !read_start(command.compiler).starts_with("#!"));
  auto preprocess = command.words_without({"-c", "-o", "-MD", "-MMD", "-MP", "-MF", "-MT", "-MQ"});
  Strings defines;
  for (const Option& option : command.options) {
    if (is_listed(option.name, "-D -U")) defines.push_back(option.name + option.value);
  }
  TextCompile job{
      .compile = launch.argv(),
      .preprocess = preprocess += {"-E"},
      .source = command.inputs().front(),
      .name = "unit",
      .key = command.words_without({"-D", "-U"}),
      .defines = defines,
      .has_debug_info = std::ranges::any_of(command.options, is_debug_flag, &Option::name),
      .starts_early = true};
  offer_precompiled(launch, command, job);
  const hawk_step step = compile_by_text(launch, job);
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
