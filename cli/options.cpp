#include "cli/options.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>

#include "cli/examples.hpp"
#include "cli/help.hpp"
#include "hawk/context.hpp"

namespace hawk::cli {
namespace {

void add_list(CLI::App& app, const char* name, Strings& list, const char* type, const char* help) {
  app.add_option(name, list, help)->type_name(type)->allow_extra_args(false);
}

void add_text(CLI::App& app, const char* name, std::string& text, const char* type,
              const char* help) {
  app.add_option(name, text, help)->type_name(type)->take_last();
}

void add_count(CLI::App& app, const char* name, auto& count, const char* help) {
  const auto check = [](const std::string& text) {
    const bool is_number = text.size() < 19 && text.find_first_not_of("0123456789") == text.npos;
    return is_number ? "" : quote(text) + " is not a whole number";
  };
  app.add_option(name, count, help)->type_name("N")->check(check)->take_last();
}

CLI::Option* add_operand(CLI::App& app, Options& options, const char* name, const char* type,
                         const char* help) {
  return app.add_option(name, options.inputs, help)
      ->type_name(type)
      ->expected(1)
      ->allow_extra_args(false);
}

void add_common(CLI::App& app, Options& options) {
  // Each compiler under the first two finds its own project file, and a worker has none.
  if (!contains({"run", "env", "worker"}, options.command)) {
    add_text(app, "--project", options.project, "FILE", "Use this file, not the nearest hawk.toml");
  }
  add_text(app, "--cache-dir", options.cache_dir, "DIR", "Where the cache lives");
  add_list(app, "--set", options.sets, "KEY=VALUE", "Any setting; 'hawk config' lists them");
  if (!contains({"run", "worker"}, options.command))
    app.add_flag("--json", options.json, "Print the result as JSON");
}

void add_compile(CLI::App& app, Options& options) {
  add_list(app, "-t,--target", options.targets, "T",
           "host, cuda or hip; by default the extension decides");
  add_text(app, "-O,--opt-level", options.opt_level, "L", "O0 to O3");
  add_list(app, "--arch", options.archs, "LIST",
           "Device archs, such as sm_80,sm_90, gfx942 or native");
  add_list(app, "--plugin", options.plugins, "NAME", "The compiler; 'hawk plugins' lists them");
  add_list(app, "--emit", options.emits, "KIND",
           "The output, such as shared, object, fatbin or ptx");
  add_list(app, "-I", options.include_dirs, "DIR", "Search a folder for headers");
  add_list(app, "-D", options.defines, "NAME[=VALUE]", "Define a macro");
  add_list(app, "--flag", options.flags, "FLAG", "Pass one word to the compiler");
  add_text(app, "-j,--jobs", options.jobs, "N", "The most compilers to run at once");
}

void add_build(CLI::App& app, Options& options) {
  app.add_option("inputs", options.inputs, "Source files, or kernels of hawk.toml")
      ->type_name("SOURCE|KERNEL");
  add_text(app, "-o,--out", options.out, "DIR", "Where the bundle goes; by default hawk-out");
  add_text(app, "--link", options.link, "NAME", "Link all the sources into one artifact");
  add_compile(app, options);
  // `explain` accepts these options too, so that it can take a build's command line unchanged.
  add_text(app, "--embed", options.embed, "FILE", "Write a C source that holds the binaries");
  add_text(app, "--depfile", options.depfile, "FILE", "Write the inputs, for Make or Ninja");
  if (options.command == "build") {
    add_text(app, "--trace", options.trace, "FILE",
             "Write a timeline, for Perfetto or chrome://tracing");
  }
}

void add_tune(CLI::App& app, Options& options) {
  add_operand(app, options, "kernel", "SOURCE|KERNEL", "A source file, or a kernel of hawk.toml")
      ->required();
  add_list(app, "--tunable", options.tunables, "NAME=A,B",
           "A macro's values; the first is its default");
  add_list(app, "--constraint", options.constraints, "TEXT",
           "A condition, such as 'M * N <= 1024'");
  add_text(app, "-o,--out", options.out, "DIR", "Where the winner goes; by default hawk-out");
  add_compile(app, options);
}

void add_init(CLI::App& app, Options& options) {
  app.add_option("sources", options.inputs, "Sources to list as kernels")->type_name("SOURCE");
}

void add_inspect(CLI::App& app, Options& options) {
  InspectFlags& flags = options.inspect;
  app.add_option(
         "files", options.inputs,
         "Wheels, folders, libraries, programs, objects, fatbins, cubins, PTX or HIP bundles")
      ->type_name("FILE")
      ->required();
  add_list(app, "--on", flags.devices, "DEVICE",
           "An arch, a product such as H100 or MI300X, or native");
  add_text(app, "--driver", flags.driver, "VERSION",
           "The NVIDIA driver there, such as 535 or 12.2");
  add_list(app, "--except", flags.except, "PATTERN",
           "Kernels, files or fatbins that need not run there");
  add_text(app, "--kernel", flags.kernel, "PATTERN",
           "List only the kernels with this in their names");
  add_list(app, "--arch", options.archs, "LIST", "List only the kernels of these images");
  add_text(app, "--sort", flags.sort, "KEY", "size, registers, stack, shared, occupancy or name");
  add_count(app, "--top", flags.top, "The most lines of a list; by default 10, and in JSON all");
  add_text(app, "--html", flags.html, "FILE", "Also write a page, with a treemap and all kernels");
  app.add_flag("--diff", flags.diff, "Compare an old file with a new one")->excludes("--html");
}

void add_prune(CLI::App& app, Options& options) {
  add_text(app, "--max-size", options.max_size, "SIZE",
           "Evict down to this; by default cache.max_size");
  const std::map<std::string, std::int64_t> units = {
      {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
  app.add_option("--unused-for", options.unused_seconds,
                 "Also remove what was not used for this long, such as 30d")
      ->transform(
          CLI::AsNumberWithUnit(units, CLI::AsNumberWithUnit::UNIT_REQUIRED).description(""))
      ->type_name("TIME");
  app.add_flag("--remote", options.remote, "Prune the folder in cache.remote instead");
}

void add_stats(CLI::App& app, Options& options) {
  app.add_flag("--zero", options.zero, "Then set the counters to zero");
}

void add_run(CLI::App& app, Options& options) {
  app.add_option("command", options.program, "The build, or any program that starts compilers")
      ->type_name("WORD");
}

void add_worker(CLI::App& app, Options& options) {
  app.add_option("files", options.inputs,
                 "Answer the job in the first file with the second, and end")
      ->type_name("FILE")
      ->expected(2);
}

void add_archive(CLI::App& app, Options& options) {
  add_operand(app, options, "file", "FILE", "The archive")->required();
}

// Options are declared only for the command that is run, which saves a hit some time.
CLI::App* add_command(CLI::App& parent, Options& options, const char* name, const char* help,
                      void (*add_own)(CLI::App&, Options&) = nullptr) {
  CLI::App* app = parent.add_subcommand(name, help);
  app->preparse_callback([app, &options, add_own](std::size_t) {
    options.command = (app->get_parent()->get_parent() ? app->get_parent()->get_name() + " " : "") +
                      app->get_name();
    if (add_own) add_own(*app, options);
    add_common(*app, options);
    app->footer(examples_of(options.command));
  });
  return app;
}

void add_sim_formats(CLI::App& app, Options& options) {
  add_list(app, "--input", options.sim.inputs, "FORMAT",
           "Of A and B, such as bf16, tf32, e4m3, e2m1 or int8, or a pair such as e4m3-e5m2");
  add_list(app, "--output", options.sim.outputs, "FORMAT",
           "Of the result; by default fp32, int32 or fp64");
}

void add_sim_gpu(CLI::App& app, Options& options) {
  add_list(app, "--gpu", options.sim.gpus, "GPU",
           "A generation, product, arch or .toml file, such as hopper, h100 or sm_90");
  add_sim_formats(app, options);
}

void add_sim_instruction(CLI::App& app, Options& options) {
  add_text(app, "--instruction", options.sim.instruction, "NAME",
           "Where it matters, such as wgmma or mmasync");
}

void add_sim_scales(CLI::App& app, Options& options) {
  add_text(app, "--scales", options.sim.scales, "FORMAT",
           "Of block scales: ue8m0, ue8m0:16 or ue4m3");
}

void add_sim_library(CLI::App& app, SimOptions& sim) {
  add_text(app, "--recipe", sim.recipe, "WORDS",
           "A library's steps, such as 'split-k=4 reduce=in-place'");
  add_text(app, "--accumulate", sim.accumulate, "FORMAT", "The instruction's own output format");
  app.add_option("--alpha", sim.alpha, "Multiplies the product")->type_name("X")->take_last();
  app.add_option("--beta", sim.beta, "Multiplies C")->type_name("X")->take_last();
  add_text(app, "--bias", sim.bias, "FILE", "Is added last");
  add_text(app, "--scale-a", sim.scale_a, "FILE",
           "A's scales: fp32, or block scales with --scales");
  add_text(app, "--scale-b", sim.scale_b, "FILE", "B's scales");
}

void add_sim_product(CLI::App& app, Options& options) {
  app.add_option("files", options.inputs, "A, B and optionally C")
      ->type_name("FILE.npy")
      ->expected(2, 3)
      ->required();
  add_sim_gpu(app, options);
  if (options.command == "sim matmul") {
    add_sim_instruction(app, options);
    add_text(app, "-o,--out", options.sim.out, "FILE", "The .npy file to write");
    app.get_option("-o")->required();
  } else {
    add_text(app, "--result", options.sim.result, "FILE",
             "Say which GPUs and recipes could have given this");
  }
  add_sim_library(app, options.sim);
  add_sim_scales(app, options);
  app.add_flag("--round", options.sim.round, "Round values that the formats cannot hold");
  app.add_flag("--reference", options.sim.reference, "Use only the plain, slow path");
  add_count(app, "-j,--threads", options.sim.threads, "By default the usable cores");
}

void add_sim_dot(CLI::App& app, Options& options) {
  add_sim_gpu(app, options);
  add_sim_instruction(app, options);
  add_sim_scales(app, options);
  app.get_option("--input")->required();
}

void add_sim_black_box(CLI::App& app, Options& options) {
  auto* command = app.add_option("command", options.inputs,
                                 "After '--', a program that answers lines as 'hawk sim dot' does");
  add_text(app, "--device", options.sim.device, "DEVICE",
           "Such as cuda:1; by default the first GPU");
  command->type_name("WORD")->excludes("--device");
  if (options.command == "sim verify") {
    add_sim_gpu(app, options);
    add_count(app, "--tiles", options.sim.tiles, "By default 10000");
    add_count(app, "--seed", options.sim.seed, "For other random tiles");
  } else {
    add_sim_formats(app, options);
    add_text(app, "-o,--out", options.sim.out, "FILE", "Also write the profile to this .toml file");
  }
  add_sim_instruction(app, options);
}

void add_sim_profiles(CLI::App& app, Options& options) {
  add_operand(app, options, "gpu", "GPU", "Print this one as TOML");
}

CLI::App* add_sim_commands(CLI::App& app, Options& options) {
  CLI::App& sim = *app.add_subcommand("sim", "Reproduce a GPU's tensor-core results, bit for bit");
  sim.require_subcommand(1)->footer(examples_of("sim"));
  add_command(sim, options, "matmul", "Multiply .npy files as a GPU would", add_sim_product);
  add_command(sim, options, "compare", "Show where GPUs disagree on a product", add_sim_product);
  add_command(sim, options, "dot", "Answer lines of hex words 'a... b... c' with d", add_sim_dot);
  add_command(sim, options, "profiles", "List the GPUs that hawk knows", add_sim_profiles);
  add_command(sim, options, "characterize", "Probe a GPU or a program, and write its profile",
              add_sim_black_box);
  add_command(sim, options, "verify", "Check a profile against a GPU or a program",
              add_sim_black_box);
  return &sim;
}

CLI::App* add_cache_commands(CLI::App& app, Options& options) {
  CLI::App& cache = *app.add_subcommand("cache", "Show hits and misses, and look after the cache");
  cache.require_subcommand(1)->footer(examples_of("cache"));
  add_command(cache, options, "stats", "Show the cache's folder, size and counters", add_stats);
  add_command(cache, options, "misses", "Say why the latest compiler commands missed");
  add_command(cache, options, "list", "List the entries, most recently used first");
  add_command(cache, options, "verify", "Check every record, and repair any damage");
  add_command(cache, options, "prune", "Evict old entries and give their space back", add_prune);
  add_command(cache, options, "clear", "Remove every entry");
  add_command(cache, options, "export", "Write the entries and tuning results to an archive",
              add_archive);
  add_command(cache, options, "import", "Add the entries and tuning results of an archive",
              add_archive);
  return &cache;
}

CLI::App* add_build_command(CLI::App& app, Options& options) {
  return add_command(app, options, "build", "Build sources, or the kernels of hawk.toml",
                     add_build);
}

// The help lists the commands in this order, so those that most people want come first.
void add_all_commands(CLI::App& app, Options& options) {
  const auto group = [](const char* title, std::initializer_list<CLI::App*> commands) {
    for (CLI::App* command : commands) command->group(title);
  };
  group("Speed up a build or a program",
        {add_command(app, options, "run", "Run a command, and cache every compile that it starts",
                     add_run),
         add_command(app, options, "env", "Print exports that cache every compile in a shell"),
         add_cache_commands(app, options),
         add_command(app, options, "explain",
                     "Say whether a build would hit, and if not what changed", add_build)});
  group("Work with kernels",
        {add_command(app, options, "inspect",
                     "Show the GPU code in a binary or wheel, and where it runs", add_inspect),
         add_build_command(app, options),
         add_command(app, options, "tune", "Find the fastest config, by timing your own program",
                     add_tune),
         add_sim_commands(app, options)});
  group(
      "Set up",
      {add_command(app, options, "doctor", "Check toolchains, devices, caches and workers"),
       add_command(app, options, "config", "Show every setting, and where its value comes from",
                   add_compile),
       add_command(app, options, "plugins", "List the compilers, and what each can build"),
       add_command(app, options, "init", "Write a hawk.toml that explains every setting", add_init),
       add_command(app, options, "worker", "Compile for a hawk on another machine", add_worker)});
}

// Suggests the nearest name for an unknown command. CLI11 would only say that one is required.
void check_command(const CLI::App& app, const std::string& typed) {
  Strings names;
  for (const auto* each : app.get_subcommands({})) names.push_back(each->get_name());
  if (names.empty() || typed.starts_with('-') || contains(names, typed)) return;
  throw Error(ErrorKind::usage, "unknown command " + quote(typed) + "; did you mean " +
                                    quote(nearest(typed, names)) + "? There are " +
                                    join(names, ", "));
}

}  // namespace

bool is_command(std::string_view name) {
  return contains({"build", "run", "env", "explain", "inspect", "tune", "config", "plugins",
                   "doctor", "init", "worker", "sim", "cache"},
                  name);
}

bool parse_options(int argc, char** argv, Options& options) {
  CLI::App app(summary, "hawk");
  app.set_version_flag("--version", "hawk " + std::string(version()));
  app.add_flag("--json", options.json)->group("");
  app.require_subcommand(1);
  app.footer(examples_of(""));
  // `hawk build` skips declaring the other commands, which keeps cache hits fast.
  if (argc >= 2 && argv[1] == std::string_view("build")) {
    add_build_command(app, options);
  } else {
    add_all_commands(app, options);
  }

  Strings words(argv + 1, argv + argc);
  const auto name = std::ranges::find_if(words, [](const auto& word) { return word != "--json"; });
  if (const auto dashes = std::ranges::find(words, "--");
      dashes != words.end() && contains({"tune", "run", "explain"}, *name)) {
    options.program.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
    argc = static_cast<int>(words.size()) + 1;
  }
  try {
    app.parse(argc, argv);
    // Unless they are a compiler's command, the words after "--" are more sources.
    if (options.command == "explain") {
      options.inputs.insert(options.inputs.end(), options.program.begin(), options.program.end());
    }
    if (options.out.empty() && options.embed.empty()) options.out = "hawk-out";
    return true;
  } catch (const CLI::Success& done) {
    if (done.get_name() == "CallForHelp" && contains(words, "--json")) {
      std::fputs(help_as_json(app).c_str(), stdout);
    } else {
      app.exit(done);
    }
    return false;
  } catch (const CLI::ParseError& error) {
    options.json = contains(words, "--json");
    if (words.empty()) throw Error(ErrorKind::usage, "no command was given", app.help());
    check_command(app, words[0]);
    const bool is_group = words[0] == "cache" || words[0] == "sim";
    if (is_group && words.size() > 1) check_command(*app.get_subcommand(words[0]), words[1]);
    const auto command = options.command.empty() && is_group ? words[0] : options.command;
    throw Error(ErrorKind::usage, without_passwords(error.what()) + ("; see 'hawk " + command) +
                                      (command.empty() ? "--help'" : " --help'"));
  }
}

}  // namespace hawk::cli
