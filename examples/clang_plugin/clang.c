/* A hawk plugin that builds host kernels with clang. docs/plugins.md walks through it.
 *
 *   cc -shared -fPIC -I PREFIX/include clang.c -o clang.so */
#define _POSIX_C_SOURCE 200809L
#include <hawk/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A list of strings that grows, owns its items and ends with NULL. */
typedef struct {
  char** items;
  size_t count;
} list;

/* Appends `start` and `rest` as one item. */
static void add(list* to, const char* start, const char* rest) {
  const size_t size = strlen(start) + strlen(rest) + 1;
  char** items = (char**)realloc((void*)to->items, (to->count + 2) * sizeof *items);
  char* item = malloc(size);
  if (!items || !item) abort();
  snprintf(item, size, "%s%s", start, rest);
  items[to->count++] = item;
  items[to->count] = NULL;
  to->items = items;
}

static void add_each(list* to, const char* start, hawk_strings rests) {
  for (; *rests; ++rests) add(to, start, *rests);
}

#define WORDS(...) ((const char*[]){__VA_ARGS__, NULL})

static list split(const char* text, const char* separators) {
  list words = {(char**)calloc(1, sizeof(char*)), 0};
  char *copy = strdup(text), *rest = NULL;
  if (!words.items || !copy) abort();
  for (char* at = copy; (at = strtok_r(at, separators, &rest)); at = NULL) add(&words, at, "");
  free(copy);
  return words;
}

static void release(list words) {
  while (words.count > 0) free(words.items[--words.count]);
  free((void*)words.items);
}

/* Runs a tool and returns what it printed. If it fails, so does the operation. */
static const char* run(hawk_call* call, hawk_strings argv, uint32_t flags, uint32_t failure) {
  const hawk_command command = {sizeof command, argv, NULL, flags};
  const char* output = "";
  if (call->run(call, &command, &output) == 0) return output;
  call->log(call, output);
  call->fail(call, failure, NULL, "clang failed");
  return "";
}

static void find_toolchain(hawk_call* call) {
  const char* clang = call->find_program(call, call->setting(call, "clang.path")[0]);
  const char *ld = call->find_program(call, "ld"), *nm = call->find_program(call, "nm");
  if (!clang || !ld || !nm) {
    call->fail(call, HAWK_FAIL_TOOLCHAIN, clang ? NULL : "clang.path",
               clang ? "ld or nm is missing; install binutils" : "there is no such program");
    return;
  }
  /* Whatever runs here is part of the identity, so libLLVM is too. The answer is the version, and
   * then the CPUs. Of those, the portable levels are offered. */
  hawk_strings question = WORDS(clang, "--print-supported-cpus");
  list lines = split(run(call, question, HAWK_RUN_REMEMBER, HAWK_FAIL_TOOLCHAIN), "\t\n");
  list archs = split("native", " ");
  for (char** line = lines.items; *line; ++line) {
    if (strncmp(*line, "x86-64", 6) == 0) add(&archs, *line, "");
  }
  const hawk_toolchain found = {sizeof found,         lines.items[0], (hawk_strings)archs.items,
                                WORDS(clang, nm, ld), NULL,           NULL};
  call->set_toolchain(call, &found);
  release(lines);
  release(archs);
}

/* What every run of clang starts with. */
static list start_command(hawk_call* call, const char* arch) {
  list argv = {0};
  add_each(&argv, "", WORDS(call->toolchain->files[0], "-fPIC", "-Qunused-arguments"));
  add(&argv, "-fdebug-compilation-dir=", "."); /* The work folder has a new name each time. */
  add(&argv, "-march=", arch);
  add_each(&argv, "-", call->setting(call, "opt_level"));
  return argv;
}

/* "native", as the arch or in a flag, means something else on each machine. A dry run tells what.
 */
static void add_cpu_to_key(hawk_call* call, const char* arch) {
  list argv = start_command(call, arch);
  add_each(&argv, "", call->setting(call, "clang.flags"));
  add_each(&argv, "", call->setting(call, "clang.link_flags"));
  add_each(&argv, "", WORDS("-###", "-c", "-x", "c++", "/dev/null"));
  const char* dry_run =
      run(call, (hawk_strings)argv.items, HAWK_RUN_ABOUT_MACHINE, HAWK_FAIL_SETTING);
  list words = split(dry_run, "\" \n");
  char* cpu = NULL;
  size_t length = 0;
  FILE* text = open_memstream(&cpu, &length);
  if (!text) abort();
  for (char** word = words.items; word[0] && word[1]; ++word) {
    if (!strncmp(*word, "-target-", 8) || !strcmp(*word, "-tune-cpu"))
      fprintf(text, "%s ", word[1]);
  }
  fclose(text);
  call->add_detail(call, "cpu", cpu);
  free(cpu);
  release(words);
  release(argv);
}

static void plan(hawk_call* call, const hawk_request* request) {
  const char* arch = request->archs[0];
  hawk_strings known = call->toolchain->archs;
  while (*known && strcmp(*known, arch) != 0) ++known;
  if (request->archs[1]) {
    call->fail(call, HAWK_FAIL_SETTING, "host.arch", "clang builds for one CPU at a time");
  } else if (!*known) {
    char message[256];
    snprintf(message, sizeof message, "clang lacks '%s'; 'hawk plugins' lists what it has", arch);
    call->fail(call, HAWK_FAIL_SETTING, "host.arch", message);
  } else if (call->setting(call, "name_expressions")[0]) {
    call->fail(call, HAWK_FAIL_SETTING, "name_expressions", "the clang plugin takes none");
  } else {
    add_cpu_to_key(call, arch);
    call->add_arch(call, arch);
    for (size_t i = 0; request->sources[i]; ++i) call->add_unit(call, i, "object", request->archs);
  }
}

/* Runs clang with these words, and gives the file that it makes. */
static void make(hawk_call* call, list argv, const char* file) {
  add(&argv, "-o", file);
  call->log(call, run(call, (hawk_strings)argv.items, 0, HAWK_FAIL_COMPILE));
  const hawk_blob blob = {sizeof blob, file, NULL, 0};
  call->add_blob(call, &blob);
  release(argv);
}

/* hawk's runtime finds functions through this list. nm prints "SYMBOL TYPE ADDRESS SIZE". */
static void add_kernels(hawk_call* call, const char* arch) {
  hawk_strings argv = WORDS(call->toolchain->files[1], "-P", "unit.o");
  list lines = split(run(call, argv, HAWK_RUN_IGNORE_STATUS, HAWK_FAIL_TOOLCHAIN), "\n");
  for (char** line = lines.items; *line; ++line) {
    char* type = strstr(*line, " T ");
    if (!type) continue;
    *type = '\0';
    const hawk_kernel kernel = {sizeof kernel, *line, *line, arch, -1, -1, -1};
    call->add_kernel(call, &kernel);
  }
  release(lines);
}

static void compile(hawk_call* call, const hawk_unit* unit) {
  const char* extension = strrchr(unit->source, '.');
  const int is_c = extension && strcmp(extension, ".c") == 0;
  list argv = start_command(call, unit->archs[0]);
  if (!is_c) add_each(&argv, "-std=", call->setting(call, "std"));
  add_each(&argv, "-I", unit->include_dirs);
  add_each(&argv, "-D", call->setting(call, "defines"));
  add_each(&argv, "", WORDS("-x", is_c ? "c" : "c++"));
  add_each(&argv, "", call->setting(call, "clang.flags"));
  add_each(&argv, "", WORDS("-c", unit->source));
  make(call, argv, "unit.o");
  add_kernels(call, unit->archs[0]);
}

static void link_objects(hawk_call* call, const hawk_join* join) {
  list argv = start_command(call, join->images[0]);
  if (strcmp(join->emit, "shared") == 0) add(&argv, "-shared", "");
  add_each(&argv, "", join->files);
  add_each(&argv, "", call->setting(call, "clang.flags"));
  add_each(&argv, "", call->setting(call, "clang.link_flags"));
  make(call, argv, "linked");
}

static const hawk_output shared = {sizeof shared, "shared", "so", HAWK_OUTPUT_LINKED};
static const hawk_output object = {sizeof object, "object", "o", 0};
static const hawk_output executable = {sizeof executable, "executable", "exe", HAWK_OUTPUT_LINKED};
static const hawk_setting path = {
    sizeof path,         "clang.path", HAWK_TYPE_PROGRAM, HAWK_EFFECT_NONE, "clang++",
    "The clang to run.", NULL};

static const hawk_plugin plugin = {
    .size = sizeof plugin,
    .abi_major = HAWK_ABI_MAJOR,
    .abi_minor = HAWK_ABI_MINOR,
    .name = "clang",
    .version = "1",
    .target = "host",
    .priority = 5, /* Below host_gcc, so that installing it changes no build. */
    .flags = HAWK_PLUGIN_ACCEPTS_OPT_LEVEL | HAWK_PLUGIN_NAMES_ITS_INPUTS,
    .extensions = WORDS(".cpp", ".cc", ".cxx", ".c"),
    .prebuilt_extensions = WORDS(".o", ".a"),
    .outputs = (const hawk_output*[]){&shared, &object, &executable, NULL},
    .settings = (const hawk_setting*[]){&path, NULL},
    .environment =
        WORDS("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH"),
    .fallback_arch = "native",
    .sample =
        "extern \"C\" void sample(float* x, int n) {\n"
        "  for (int i = 0; i < n; ++i) x[i] = x[i] * SAMPLE_VALUE + i;\n}\n",
    .find_toolchain = find_toolchain,
    .plan = plan,
    .compile = compile,
    .link = link_objects,
};

const hawk_plugin* hawk_plugin_entry(void) {
  return &plugin;
}

hawk_strings hawk_plugin_portable_flags(void) {
  static const char* const flags[] = {"-ffp-contract=off", "fp-contract", NULL};
  return flags;
}
