/* "Compiles" a source to its own bytes, with no process: for filling a cache quickly. It declares
 * only the fields up to compile(), as a plugin built against a shorter struct would. */
#include <hawk/plugin.h>
#include <stdio.h>
#include <stdlib.h>

static void find_toolchain(hawk_call* call) {
  const char* archs[] = {"any", NULL};
  const hawk_toolchain found = {offsetof(hawk_toolchain, files), "echo", archs, archs, NULL, NULL};
  call->set_toolchain(call, &found);
}

static void compile(hawk_call* call, const hawk_unit* unit) {
  enum { MOST = 8 << 20 };
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", call->work_dir(call), unit->source);
  FILE* file = fopen(path, "r");
  if (!file) return;
  char* bytes = malloc(MOST);
  const hawk_blob blob = {sizeof blob, "echo", bytes, bytes ? fread(bytes, 1, MOST, file) : 0};
  fclose(file);
  call->depend(call, unit->source);
  call->add_blob(call, &blob);
  free(bytes);
}

static void beyond_the_size(hawk_call* call, const hawk_join* join) {
  (void)call;
  (void)join;
  abort();
}

const hawk_plugin* hawk_plugin_entry(void) {
  static const char* const extensions[] = {".echo", NULL};
  static const hawk_output copy = {sizeof copy, "copy", "bin", 0};
  static const hawk_output* const outputs[] = {&copy, NULL};
  static const hawk_plugin plugin = {
      .size = offsetof(hawk_plugin, pack),
      .abi_major = HAWK_ABI_MAJOR,
      .name = "echo",
      .version = "1",
      .target = "echo",
      .extensions = extensions,
      .outputs = outputs,
      .fallback_arch = "any",
      .find_toolchain = find_toolchain,
      .compile = compile,
      .pack = beyond_the_size,
  };
  return &plugin;
}
