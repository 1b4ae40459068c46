#include "plugins/hipcc/steps.hpp"

#include <algorithm>
#include <future>
#include <map>

#include "plugins/launch/by_text.hpp"
#include "plugins/launch/gcc_command.hpp"
#include "plugins/launch/step_graph.hpp"
#include "util/sha256.hpp"

namespace hawk::plugin::hipcc {
namespace {

struct Job {
  Strings argv;
  Strings reads{}, writes{};  // These are its files in the steps' folder.

  bool is_clang() const { return argv.size() > 1 && argv[1] == "-cc1"; }
};

bool is_unit_id(const std::string& word) {
  return word.starts_with("-cuid=");
}

bool can_run_in_steps(const CommandLine& command) {
  const auto is_plain = [](const Option& option) {
    return option.name.empty() || is_plain_flag(option.name) ||
           is_listed(option.name, "--cuda-device-only --no-gpu-bundle-output") ||
           starts_as_listed(option.name, "--offload-arch= --amdgpu-target= --rocm- --hip- -cuid=");
  };
  // Until ROCm 6, hipcc itself was a Perl script.
  const auto first_line = split(read_start(command.compiler).substr(0, 100) + "\n.", "\n").front();
  const bool is_perl = first_line.starts_with("#!") && holds(first_line, "perl");
  return command.has({"-c"}) && command.inputs().size() == 1 &&
         std::ranges::all_of(command.options, is_plain) && !has_hidden_options() &&
         !std::getenv("HIPCC_COMPILE_FLAGS_APPEND") && !std::getenv("HIPCC_VERBOSE") &&
         (is_perl || !is_script_with_own_work(command.compiler));
}

// The driver makes up a name for each temporary file. Each gets one by its order and its kind.
std::vector<Job> dry_run(const Launch& launch) {
  const auto made_up = launch.file("driver");
  make_folders(made_up);
  auto argv = launch.argv();
  const hawk_step& listing = launch.ask(argv += {"-###"}, {"TMPDIR=" + made_up});
  expect(listing.status == 0 && !listing.out[0]);
  std::vector<Job> jobs;
  std::map<std::string, std::string> names;
  for (const auto& line : split(listing.err, "\n")) {
    if (!line.starts_with(" \"")) {
      expect(!holds(line, "warning") && !holds(line, "error"));
      continue;
    }
    Job& job = jobs.emplace_back(Job{split_words(line).value_or(Strings{""})});
    expect(job.is_clang() || is_listed(name_of(job.argv[0]), "lld ld.lld") ||
           name_of(job.argv[0]).starts_with("clang-offload-bundler"));
    for (auto& word : job.argv) {
      const auto start = word.find(made_up);
      if (start == word.npos) continue;
      const auto path = word.substr(start), name = name_of(path);
      // Old bundlers take a list of files in one word.
      expect(!holds(path, ",") && holds(name, "."));
      const auto arch = name.find("-gfx"), extension = name.rfind('.');
      const auto role = parent_of(path) != made_up && arch != name.npos
                            ? name.substr(arch + 1)
                            : "unit" + name.substr(extension);
      const auto [known, is_new] = names.try_emplace(path, launch.file(role));
      expect(std::ranges::count(names, known->second,
                                [](const auto& each) { return each.second; }) == 1);
      (is_new ? job.writes : job.reads).push_back(known->second);
      word.replace(start, word.npos, known->second);
    }
  }
  expect(!jobs.empty());
  return jobs;
}

// The driver makes the unit's id from all of its arguments, and so another one with -###. This
// starts the command itself, and stops it once it has logged its first step.
std::string real_unit_id(const Launch& launch) {
  const auto log = launch.file("options.log");
  const auto logged_id = [&]() -> std::string {
    const auto text = status_of(log) ? read_step_file(log) : "";
    const auto start = text.find("\"-cuid=");
    const auto end = start == text.npos ? start : text.find('"', start + 1);
    return end == text.npos ? "" : text.substr(start + 1, end - start - 1);
  };
  try {
    launch.ask(launch.argv(), {"CC_PRINT_OPTIONS=1", "CC_PRINT_OPTIONS_FILE=" + log},
               [&] { return !logged_id().empty(); });
  } catch (const Error&) {
    return logged_id();
  }
  return logged_id();
}

// Returns the words without these flags, and without the values of `with_value`.
Strings without(const Strings& words, std::string_view alone, std::string_view with_value) {
  Strings kept;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (is_listed(words[i], with_value)) {
      ++i;
    } else if (!starts_as_listed(words[i], alone)) {
      kept.push_back(words[i]);
    }
  }
  return kept;
}

Strings without_depfile(const Strings& words) {
  return without(words, "-sys-header-deps -MP", "-dependency-file -MT");
}

std::string value_of_flag(const Strings& words, std::string_view flag) {
  const auto found = std::ranges::find(words, flag);
  return words.end() - found < 2 ? "" : found[1];
}

// The unit's id is a hash of the whole command line. Clang puts a hash of it into some names, and
// from version 17 on into every unit. Only in an ELF file can such a name be seen.
bool may_hold_unit_id(std::string_view object) {
  constexpr std::size_t fewest_digits = 12;
  if (!object.starts_with("\177ELF")) return true;
  std::size_t digits = 0;
  return std::ranges::any_of(object, [&](unsigned char c) {
    digits = std::isxdigit(c) ? digits + 1 : 0;
    return digits >= fewest_digits;
  });
}

const hawk_step& run_clang(const Launch& launch, const Job& job, const std::string& name,
                           const IsUnwanted& is_unwanted) {
  const auto& argv = job.argv;
  const auto id = std::ranges::find_if(argv, is_unit_id);
  const bool has_debug_info = holds(join(argv, " "), " -debug-info-kind=");
  auto preprocess = without(without_depfile(argv), "-emit-", "-o -fcuda-include-gpubinary");
  auto key = without(argv, "-cuid=", "-D -U");
  for (const auto& file : job.reads) key.push_back(hex(sha256(read_step_file(file))));
  Strings defines;
  for (std::size_t i = 1; i < argv.size(); ++i) {
    if (is_listed(argv[i - 1], "-D -U")) defines.push_back(argv[i - 1] + argv[i]);
  }
  return compile_by_text(
      launch,
      {.compile = argv,
       .preprocess = preprocess += {"-E"},
       .source = argv.back(),
       .name = name,
       .key = key,
       .defines = defines,
       .covered = job.reads,
       .has_debug_info = has_debug_info,
       .word = id == argv.end() ? "" : *id,
       // Debug information may be compressed.
       .depends_on_word =
           [&] {
             return has_debug_info ||
                    may_hold_unit_id(read_step_file(launch.path(value_of_flag(argv, "-o"))));
           }},
      is_unwanted);
}

}  // namespace

int run_steps(const Launch& launch) {
  expect(can_run_in_steps(parse_gcc_command(launch.argv(), launch.word_reader())));
  const auto argv = launch.argv();
  const auto given_id = std::ranges::find_if(argv, is_unit_id);
  auto asked_id = std::async(std::launch::async, [&] {
    return given_id == argv.end() ? real_unit_id(launch) : *given_id;
  });
  auto jobs = dry_run(launch);
  const auto id = asked_id.get();
  for (Job& job : jobs) {
    for (auto& word : job.argv) {
      if (!is_unit_id(word)) continue;
      expect(!id.empty());
      word = id;
    }
  }
  // Each pass would replace the depfile of the one before it.
  bool has_later_depfile = false;
  for (auto job = jobs.rbegin(); job != jobs.rend(); ++job) {
    if (!contains(job->argv, "-dependency-file")) continue;
    if (std::exchange(has_later_depfile, true)) job->argv = without_depfile(job->argv);
  }

  StepGraph graph;
  std::map<std::string, std::size_t> makers;
  for (const Job& job : jobs) {
    std::vector<std::size_t> needs;
    needs.reserve(job.reads.size());
    for (const auto& file : job.reads) needs.push_back(makers.at(file));
    const auto name = "pass" + std::to_string(&job - jobs.data());
    const auto index = graph.add(std::move(needs), [&, name](const IsUnwanted& is_unwanted) {
      const hawk_step& step = job.is_clang() ? run_clang(launch, job, name, is_unwanted)
                                             : launch.run(job.argv, {}, is_unwanted);
      // The driver has more to say about a failure than the step does.
      expect(step.status == 0);
      return &step;
    });
    for (const auto& file : job.writes) makers[file] = index;
  }
  return graph.run(launch);
}

}  // namespace hawk::plugin::hipcc
