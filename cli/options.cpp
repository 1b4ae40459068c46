#include "cli/options.hpp"

#include <CLI/CLI.hpp>

#include "hawk/context.hpp"

namespace hawk::cli {
namespace {

constexpr const char* build_examples = R"(Examples:
  hawk build                                    every [[kernel]] of hawk.toml
  hawk build saxpy.cu --arch sm_80,sm_90        a fatbin, with PTX for later GPUs
  hawk build saxpy.cpp -O2 -DBLOCK=256          a shared library for this CPU
  hawk build kernel.cpp --arch gfx90a           HIP, because of the arch
  hawk build a.cu b.cpp --link both             one library; each source is cached by itself

With several targets, --emit, --plugin, --flag and --arch take a prefix, as in --emit cuda=ptx.)";

constexpr const char* inspect_examples = R"(Examples:
  hawk inspect libkernels.so                    its images and kernels, and the common GPUs
  hawk inspect k.fatbin --on H100,sm_89         status 1 unless it runs on both
  hawk inspect k.fatbin --on B200 --driver 570  also catches PTX that is too new)";

constexpr const char* tune_examples =
    R"(After the options come -- and a command, in which {} stands for the candidate's binary:
  hawk tune gemm -- ./bench {}                  a kernel with tunables in hawk.toml
  hawk tune k.cu --tunable BLOCK=256,64,128 -- python run.py {}

A candidate is dropped if the command fails, or prints something else than for the default config.
A line hawk_seconds=X that it prints stands in for its wall time. $HAWK_CONFIG holds the config.)";

void add_list(CLI::App& app, const char* name, Strings& list, const char* type, const char* help) {
  app.add_option(name, list, help)->type_name(type)->allow_extra_args(false);
}

void add_text(CLI::App& app, const char* name, std::string& text, const char* type,
              const char* help) {
  app.add_option(name, text, help)->type_name(type)->take_last();
}

void add_common(CLI::App& app, Options& options) {
  add_text(app, "--project", options.project, "FILE", "Use this file, not the nearest hawk.toml");
  add_text(app, "--cache-dir", options.cache_dir, "DIR", "Where the cache lives");
  add_list(app, "--set", options.sets, "KEY=VALUE", "Any setting; 'hawk config' lists them");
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
  if (options.command == "build") {
    add_text(app, "--trace", options.trace, "FILE",
             "Write a timeline, for Perfetto or chrome://tracing");
  }
  app.footer(build_examples);
}

void add_tune(CLI::App& app, Options& options) {
  app.add_option("kernel", options.inputs, "A source file, or a kernel of hawk.toml")
      ->type_name("SOURCE|KERNEL")
      ->expected(1)
      ->allow_extra_args(false)
      ->required();
  add_list(app, "--tunable", options.tunables, "NAME=A,B",
           "A macro's values; the first is its default");
  add_list(app, "--constraint", options.constraints, "TEXT",
           "A condition, such as 'M * N <= 1024'");
  add_text(app, "-o,--out", options.out, "DIR", "Where the winner goes; by default hawk-out");
  add_compile(app, options);
  app.footer(tune_examples);
}

void add_init(CLI::App& app, Options& options) {
  app.add_option("sources", options.inputs, "Sources to list as kernels")->type_name("SOURCE");
}

void add_inspect(CLI::App& app, Options& options) {
  app.add_option("file", options.inputs,
                 "A cubin, PTX, fatbin, HIP bundle, object, library or program")
      ->type_name("FILE")
      ->expected(1)
      ->allow_extra_args(false)
      ->required();
  add_list(app, "--on", options.devices, "DEVICE",
           "An arch, a product such as H100 or MI300X, or native");
  add_text(app, "--driver", options.driver, "VERSION",
           "The NVIDIA driver there, such as 535 or 12.2");
  app.footer(inspect_examples);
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
}

// Options are declared only for the command that is run, which saves a hit some time.
void add_command(CLI::App& parent, Options& options, const char* name, const char* help,
                 void (*add_own)(CLI::App&, Options&) = nullptr) {
  CLI::App* app = parent.add_subcommand(name, help);
  app->preparse_callback([app, &options, add_own](std::size_t) {
    options.command = (app->get_parent()->get_parent() ? "cache " : "") + app->get_name();
    if (add_own) add_own(*app, options);
    add_common(*app, options);
  });
}

void add_other_commands(CLI::App& app, Options& options) {
  add_command(app, options, "explain", "Say whether a build would hit, and if not what changed",
              add_build);
  add_command(app, options, "inspect", "Show the GPU code in a binary, and where it will run",
              add_inspect);
  add_command(app, options, "tune", "Find the fastest config, by timing your own program",
              add_tune);
  add_command(app, options, "config", "Show every setting, and where its value comes from",
              add_compile);
  add_command(app, options, "plugins", "List the compilers, and what each can build");
  add_command(app, options, "doctor", "Check toolchains, devices and the cache");
  add_command(app, options, "init", "Write a hawk.toml that explains every setting", add_init);
  CLI::App& cache = *app.add_subcommand("cache", "Look after the cache")->require_subcommand(1);
  add_command(cache, options, "stats", "Show its place and size");
  add_command(cache, options, "list", "List the entries, most recently used first");
  add_command(cache, options, "verify", "Check every record, and repair any damage");
  add_command(cache, options, "prune", "Evict old entries and give their space back", add_prune);
  add_command(cache, options, "clear", "Remove every entry");
}

// CLI11 would only say that a command is required.
void check_command(const CLI::App& app, const std::string& typed) {
  Strings names;
  for (const auto* each : app.get_subcommands({})) names.push_back(each->get_name());
  if (names.empty() || typed.starts_with('-') || contains(names, typed)) return;
  throw Error(ErrorKind::usage, "unknown command " + quote(typed) + "; did you mean " +
                                    quote(nearest(typed, names)) + "? There are " +
                                    join(names, ", "));
}

}  // namespace

bool parse_options(int argc, char** argv, Options& options) {
  CLI::App app(
      "hawk builds kernels for CPUs and for NVIDIA and AMD GPUs, and compiles nothing twice.",
      "hawk");
  app.set_version_flag("--version", "hawk " + std::string(version()));
  app.add_flag("--json", options.json)->group("");
  app.require_subcommand(1);
  app.footer("'hawk COMMAND --help' tells more.");
  add_command(app, options, "build", "Build sources, or the kernels of hawk.toml", add_build);
  // A hit has no time for the others.
  if (argc < 2 || argv[1] != std::string_view("build")) add_other_commands(app, options);

  Strings words(argv + 1, argv + argc);
  const auto name = std::ranges::find_if(words, [](const auto& word) { return word != "--json"; });
  if (const auto dashes = std::ranges::find(words, "--");
      dashes != words.end() && *name == "tune") {
    options.program.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
    argc = static_cast<int>(words.size()) + 1;
  }
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::Success& done) {
    app.exit(done);
    return false;
  } catch (const CLI::ParseError& error) {
    options.json = contains(words, "--json");
    if (words.empty()) throw Error(ErrorKind::usage, "no command was given", app.help());
    check_command(app, words[0]);
    if (words[0] == "cache" && words.size() > 1)
      check_command(*app.get_subcommand("cache"), words[1]);
    const auto command = options.command.empty() && words[0] == "cache" ? "cache" : options.command;
    throw Error(ErrorKind::usage, error.what() + ("; see 'hawk " + command) +
                                      (command.empty() ? "--help'" : " --help'"));
  }
}

}  // namespace hawk::cli
