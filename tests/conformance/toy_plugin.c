/* A plugin that compiles to assembly with g++. With FAULT defined as one of the names below, it
 * breaks one rule, so that the tests can show that hawk-conformance notices. */
#define _GNU_SOURCE
#include <hawk/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum fault {
  none,
  lists_bad_arch,
  takes_any_arch,
  lacks_output,
  ignores_level,
  hides_level,
  hides_headers,
  drops_log,
  shares_state,
  outlasts_limit,
  keys_too_little,
  other_abi
};
#ifndef FAULT
#define FAULT none
#endif
static const enum fault fault = FAULT;

enum { TEXT = 4096, WORDS = 64, OUTPUT = 1 << 16 };

static void find_toolchain(hawk_call* call) {
  const char* files[] = {call->find_program(call, "g++"), NULL};
  const char* archs[] = {"plain", fault == lists_bad_arch ? "bad" : "fancy", NULL};
  const hawk_toolchain found = {sizeof found, "toy", archs, files, NULL, NULL};
  if (!files[0]) call->fail(call, HAWK_FAIL_TOOLCHAIN, NULL, "g++ is not on PATH");
  call->set_toolchain(call, &found);
}

static void plan_anything(hawk_call* call, const hawk_request* request) {
  call->add_arch(call, request->archs[0]);
  call->add_unit(call, 0, request->emit, request->archs);
}

/* Behind hawk's back, where it is neither watched nor timed. */
static int run_unseen(hawk_call* call, const char* const* argv) {
  char line[TEXT];
  size_t length = (size_t)snprintf(line, TEXT, "cd %s && 2>/dev/null", call->work_dir(call));
  for (; *argv; ++argv) length += (size_t)snprintf(line + length, TEXT - length, " %s", *argv);
  return system(line);
}

static void add_output(hawk_call* call) {
  char path[TEXT], text[OUTPUT];
  snprintf(path, sizeof path, "%s/unit.s", call->work_dir(call));
  FILE* file = fopen(path, "r");
  if (!file) return;
  const hawk_blob blob = {sizeof blob, "unit.s", text, fread(text, 1, sizeof text, file)};
  fclose(file);
  call->add_blob(call, &blob);
}

static void compile(hawk_call* call, const hawk_unit* unit) {
  if (strcmp(unit->archs[0], "bad") == 0 || strcmp(unit->kind, "missing") == 0) return;
  const char* level =
      fault == hides_level ? getenv("HAWK_OPT_LEVEL") : call->setting(call, "opt_level")[0];
  char level_flag[8];
  snprintf(level_flag, sizeof level_flag, "-%s", level && fault != ignores_level ? level : "O2");
  const char* argv[WORDS] = {
      call->toolchain->files[0], level_flag, "-S", "-xc++", unit->source, "-ounit.s"};
  int count = 6;
  for (hawk_strings dir = unit->include_dirs; *dir; ++dir) {
    argv[count++] = "-I";
    argv[count++] = *dir;
  }
  static char shared_define[TEXT];
  const char* define = call->setting(call, "defines")[0];
  if (define && fault == shares_state) {
    snprintf(shared_define, sizeof shared_define, "%s", define);
    define = shared_define;
    sleep(1);
  }
  if (define) {
    argv[count++] = "-D";
    argv[count++] = define;
  }

  const hawk_command command = {sizeof command, argv, NULL, 0};
  const char* log = "";
  if (fault == outlasts_limit) run_unseen(call, argv);
  const int unseen = fault == hides_headers && unit->include_dirs[0];
  if (unseen) call->depend(call, unit->source);
  const int status = unseen ? run_unseen(call, argv) : call->run(call, &command, &log);
  if (fault != drops_log) call->log(call, log);
  if (status != 0) call->fail(call, HAWK_FAIL_COMPILE, NULL, "g++ failed");
  add_output(call);
}

const hawk_plugin* hawk_plugin_entry(void) {
  static const char* const extensions[] = {".toy", NULL};
  static const hawk_output assembly = {sizeof assembly, "assembly", "s", 0};
  static const hawk_output missing = {sizeof missing, "missing", "s", 0};
  static const hawk_output* const outputs[] = {&assembly, FAULT == lacks_output ? &missing : NULL,
                                               NULL};
  static const hawk_plugin plugin = {
      .size = sizeof plugin,
      .abi_major = HAWK_ABI_MAJOR + (FAULT == other_abi),
      .abi_minor = HAWK_ABI_MINOR,
      .name = "toy",
      .version = "1",
      .target = "toy",
      .flags = FAULT == hides_level ? 0 : HAWK_PLUGIN_ACCEPTS_OPT_LEVEL,
      .extensions = extensions,
      .outputs = outputs,
      .fallback_arch = "plain",
      .sample = "void sample(int* x, int n) { for (int i = 0; i < n; ++i) x[i] *= SAMPLE_VALUE; }",
      .find_toolchain = find_toolchain,
      .plan = FAULT == takes_any_arch ? plan_anything : NULL,
      .compile = compile,
  };
  return &plugin;
}

/* The command is cpp, its flags, the source, -o and the output. */
static size_t count_words(hawk_strings words) {
  size_t count = 0;
  while (words[count]) ++count;
  return count;
}

static void read_command(hawk_launch* launch) {
  const size_t count = count_words(launch->argv);
  const char* sources[] = {count > 3 ? launch->argv[count - 3] : NULL, NULL};
  const hawk_reading reading = {.size = sizeof reading, .sources = sources};
  launch->set_reading(launch, &reading);
}

static int run_steps(hawk_launch* launch) {
  const hawk_command command = {sizeof command, launch->argv, NULL, 0};
  const char* const only_the_tool[] = {launch->argv[0], NULL};
  hawk_strings key = fault == keys_too_little ? only_the_tool : launch->argv;
  const hawk_step* step = launch->find(launch, key);
  if (step && !launch->restore(launch, step)) return -1;
  if (!step) step = launch->run(launch, &command, NULL, NULL);
  if (!step) return -1;
  launch->store(launch, step, key, NULL);
  launch->print(launch, step->out, step->err);
  return step->status;
}

const hawk_launcher* hawk_plugin_launcher(void) {
  static const char* const names[] = {"cpp", NULL};
  static const hawk_launcher launcher = {sizeof launcher, names,        NULL,
                                         names,           read_command, run_steps};
  return &launcher;
}
