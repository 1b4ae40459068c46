#include "plugins/nvcc/dry_run.hpp"

#include <algorithm>
#include <set>

#include "plugins/nvcc/options.hpp"

namespace hawk::plugin::nvcc {
namespace {

constexpr std::string_view line_start = "#$ ";

bool is_assignment(std::string_view line) {
  const auto end = line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  return end > 0 && end != line.npos && line[end] == '=';
}

// The one source of the command. All other inputs must be objects or libraries.
std::string only_source(const CommandLine& command) {
  auto sources = command.inputs();
  if (!command.has({"-x"})) {
    std::erase_if(sources, [](const std::string& input) {
      return input.ends_with(".o") || input.ends_with(".a") || is_shared_library(input);
    });
  }
  expect(sources.size() == 1 && is_shell_safe(name_of(sources.front())));
  expect(command.has({"-x"}) ? command.value("-x") == "cu" : sources.front().ends_with(".cu"));
  return sources.front();
}

class RecipeReader {
 public:
  RecipeReader(const Launch& launch, Recipe& recipe)
      : prefix_(launch.folder() + "/"), recipe_(recipe) {}

  void add_step(const std::string& text) {
    DryStep step{DryStep::other, text};
    for (auto at = text.find(prefix_); at != text.npos; at = text.find(prefix_, at + 1)) {
      const auto start = at + prefix_.size();
      const auto name = text.substr(start, text.find_first_of("\" ,\\", start) - start);
      if (!contains(step.writes, name))
        add_unique(made_.insert(name).second ? step.writes : step.reads, name);
    }
    const auto words = split_words(text).value_or(Strings());
    expect(!words.empty());
    // The folder is removed anyway.
    if (words.front() == "rm" && words.size() == 2 && words.back().starts_with(prefix_)) return;
    step.tool = tool_of(step, words);
    recipe_.steps.push_back(std::move(step));
  }

 private:
  DryStep::Tool tool_of(const DryStep& step, const Strings& words) {
    const auto program = name_of(words.front());
    if (step.text.starts_with("-- Filter Dependencies -- > ")) return DryStep::dependency_filter;
    if (program == "cudafe++") return DryStep::cudafe;
    if (program == "cicc") return DryStep::cicc;
    if (program == "ptxas") return step.reads.empty() ? DryStep::other : DryStep::ptxas;
    if (program == "fatbinary" || program == "nvlink") return DryStep::other;
    if (contains(words, "-E") && step.writes.size() == 1 && step.writes.front().ends_with(".ii")) {
      expect(contains(words, "-D__CUDACC_VER_MAJOR__=12") ||
             contains(words, "-D__CUDACC_VER_MAJOR__=13"));
      host_compiler_ = words.front();
      return DryStep::preprocessor;
    }
    if (step.reads.size() == 1 && step.reads.front().ends_with(".cudafe1.cpp"))
      return DryStep::host_half;
    expect(words.front() == host_compiler_ || contains(words, "-Wl,--start-group"));
    return DryStep::other;
  }

  const std::string prefix_;
  Recipe& recipe_;
  std::set<std::string> made_;
  std::string host_compiler_;
};

}  // namespace

Recipe ask_for_recipe(const Launch& launch, const CommandLine& command) {
  const auto source = name_of(only_source(command));
  Recipe recipe{source.substr(0, source.rfind('.'))};
  // --threads would reorder the steps, and send their messages to files.
  Strings argv = launch.argv();
  if (command.has({"-t", "-keep"})) {
    argv = parse_nvidia_command(argv, launch.word_reader()).words_without({"-t", "-keep"});
  }
  expect(!parse_with_variables(launch, argv).has({"-t"}));
  const hawk_step& listing =
      launch.ask(argv += {"--dryrun", "--keep", "--keep-dir", launch.folder()});
  expect(listing.status == 0 && !listing.out[0]);

  RecipeReader reader(launch, recipe);
  for (const auto whole_line : lines_of(listing.err)) {
    if (!whole_line.starts_with(line_start)) {
      // After the first step, it could be the rest of a command that holds a line break.
      expect(recipe.steps.empty() && whole_line.starts_with("nvcc warning"));
      recipe.messages += whole_line;
      continue;
    }
    const std::string line(
        whole_line.substr(line_start.size(), whole_line.find('\n') - line_start.size()));
    if (!is_assignment(line)) {
      reader.add_step(line);
      continue;
    }
    expect(recipe.steps.empty());
    recipe.environment.push_back(line);
    // The programs and libraries that these lead to are a step's inputs.
    if (!starts_as_listed(line, "PATH= LD_LIBRARY_PATH=")) recipe.key.push_back(line);
  }
  expect(std::ranges::count(recipe.steps, DryStep::cicc, &DryStep::tool) > 0 &&
         std::ranges::count(recipe.steps, DryStep::cudafe, &DryStep::tool) <= 1);
  return recipe;
}

}  // namespace hawk::plugin::nvcc
