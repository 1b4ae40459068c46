/* Launches through the C API: launch TARGET SOURCE. It frees everything only after the driver has
 * shut down, as a static object of C++ would. */
#include <hawk/hawk.h>
#include <stdio.h>
#include <stdlib.h>

static hawk_library_t* library;
static hawk_gpu_kernel_t* kernel;

static void check(hawk_error_t* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", error->message);
  exit(1);
}

static void free_all(void) {
  hawk_gpu_kernel_free(kernel);
  hawk_library_free(library);
}

int main(int argc, char** argv) {
  if (argc != 3 || atexit(free_all) != 0) return 2;
  const char* target = argv[1];
  const hawk_file_t source = {.name = argv[2]};
  const hawk_request_t request = {.size = sizeof request,
                                  .sources = &source,
                                  .source_count = 1,
                                  .targets = &target,
                                  .target_count = 1};
  hawk_context_t* context = NULL;
  hawk_result_t* result = NULL;
  check(hawk_context_new(NULL, &context));
  check(hawk_build(context, &request, &result));
  check(hawk_load(result, &library));
  check(hawk_library_gpu_kernel(library, "count_up", NULL, &kernel));

  const hawk_device_t device = {target, 0};
  hawk_memory_t steps;
  check(hawk_library_variable(library, "steps", NULL, device, &steps));
  const hawk_launch_options_t how = {
      .size = sizeof how, .grid = {2}, .block = {2}, .flags = HAWK_LAUNCH_COOPERATIVE};
  hawk_memory_t argument = {(void*)&steps.address, sizeof steps.address};
  check(hawk_gpu_kernel_launch(kernel, &how, &argument, 1));
  check(hawk_synchronize(device));
  argument.length = 4;
  hawk_error_t* error = hawk_gpu_kernel_launch(kernel, &how, &argument, 1);
  /* The fakes' device memory is the host's. */
  printf("%zu %d\n%s\n", steps.length, ((int*)steps.address)[3], error ? error->message : "");
  hawk_error_free(error);
  hawk_result_free(result);
  hawk_context_free(context);
  return 0;
}
