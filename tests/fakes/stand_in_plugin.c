/* The real plugin in REAL_PLUGIN, with a toolchain that is never run. Each variable ANSWER_<n>
 * holds a word of a command line, a line break, and what such a command prints. A tool that did run
 * would bring this machine's shell and C library into the key. */
#include <dlfcn.h>
#include <hawk/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void* library;
static const hawk_plugin* real;

static int answer(hawk_call* call, const hawk_command* command, const char** output) {
  (void)call;
  *output = "";
  for (int i = 0;; ++i) {
    char name[32];
    snprintf(name, sizeof name, "ANSWER_%d", i);
    const char* item = getenv(name);
    if (!item) return 0;
    const size_t length = strcspn(item, "\n");
    for (const char* const* word = command->argv; *word; ++word) {
      if (strlen(*word) != length || strncmp(*word, item, length) != 0) continue;
      *output = item + length + 1;
      return 0;
    }
  }
}

static void find_toolchain(hawk_call* call) {
  call->run = answer;
  real->find_toolchain(call);
}

static void plan(hawk_call* call, const hawk_request* request) {
  call->run = answer;
  real->plan(call, request);
}

const hawk_plugin* hawk_plugin_entry(void) {
  static hawk_plugin plugin;
  const char* file = getenv("REAL_PLUGIN");
  library = file ? dlopen(file, RTLD_NOW) : NULL;
  const hawk_plugin* (*entry)(void) = NULL;
  if (!library) return NULL;
  *(void**)&entry = dlsym(library, "hawk_plugin_entry");
  real = entry();
  memcpy(&plugin, real, real->size < sizeof plugin ? real->size : sizeof plugin);
  plugin.find_toolchain = find_toolchain;
  plugin.plan = plan;
  return &plugin;
}

hawk_strings hawk_plugin_portable_flags(void) {
  hawk_strings (*flags)(void) = NULL;
  *(void**)&flags = dlsym(library, "hawk_plugin_portable_flags");
  return flags ? flags() : NULL;
}
