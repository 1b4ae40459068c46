/* hawk's C API, for C99 and for whatever can call C. docs/c-api.md is the guide.
 *
 * Errors:   A function that can fail returns NULL if it succeeds, and else an error that the caller
 *           frees. It then sets its output, which is its last parameter, to NULL or 0.
 * Input:    It stays the caller's, and is copied before the function returns. A pointer must not be
 *           NULL unless that is said, or it is to an array whose count is 0.
 * Output:   It is the caller's, until given to its hawk_*_free function, which ignores NULL. All
 *           that it points to lives as long, and is never NULL unless it is an array of none.
 *           Outputs do not depend on each other, and can be freed in any order.
 * Threads:  Everything can be used from several threads at once, until it is freed.
 * Growth:   A struct that starts with its size can gain fields at its end, and so arrays hold
 *           pointers to it. Zero such a struct, then set its size. The others never change.
 */
#ifndef HAWK_HAWK_H
#define HAWK_HAWK_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version, such as "0.1.0". It is never freed. */
const char* hawk_version(void);

/* ---- Errors ---------------------------------------------------------------------------------- */

enum {                           /* hawk_error_t.kind. There may be more later. */
       HAWK_ERROR_COMPILE = 1,   /* The compiler refused the source. */
       HAWK_ERROR_TIMEOUT = 2,   /* A compiler ran past the time limit. */
       HAWK_ERROR_CHECK = 3,     /* A check of a finished result failed. */
       HAWK_ERROR_USAGE = 4,     /* The request or an argument makes no sense. */
       HAWK_ERROR_SETTING = 5,   /* A setting is unknown or has a bad value. */
       HAWK_ERROR_INPUT = 6,     /* A file or folder is missing, too large or unusable. */
       HAWK_ERROR_TOOLCHAIN = 7, /* The compiler is missing or broken. */
       HAWK_ERROR_CANCELLED = 8, /* The caller asked to stop. */
       HAWK_ERROR_RUNTIME = 9    /* Code could not be loaded, or memory or threads ran out. */
};

/* Why something failed. */
typedef struct hawk_error_t {
  size_t size;
  int32_t kind;
  const char* message; /* names the cause and the remedy */
  const char* log;     /* what the compiler printed, if one ran */
} hawk_error_t;

void hawk_error_free(hawk_error_t* error);

/* ---- Contexts -------------------------------------------------------------------------------- */

/* A setting, such as {"opt_level", "O2"}. A value is never split into words: for a list, repeat the
 * name, as in {"defines", "N=4"}, {"defines", "FAST"}. */
typedef struct hawk_pair_t {
  const char* name;
  const char* value;
} hawk_pair_t;

enum { /* hawk_context_options_t.flags */
       /* Ignore HAWK_* and the variables that steer compilers, such as CPATH. */
       HAWK_CONTEXT_IGNORE_ENVIRONMENT = 1
};

/* What all calls on one context share. */
typedef struct hawk_context_options_t {
  size_t size;
  const hawk_pair_t* settings; /* under each request's own */
  size_t setting_count;
  const char* project; /* a hawk.toml to take defaults from, or NULL */
  uint64_t flags;
} hawk_context_options_t;

/* The door to hawk. Keep one: it makes a repeated hit cheap. It works on both sides of a fork. */
typedef struct hawk_context_t hawk_context_t;

/* `options` can be NULL. Settings are checked when a build uses them. */
hawk_error_t* hawk_context_new(const hawk_context_options_t* options, hawk_context_t** context);
void hawk_context_free(hawk_context_t* context);

/* ---- Requests -------------------------------------------------------------------------------- */

/* Bytes with a file's name. */
typedef struct hawk_file_t {
  const char* name;
  const char* bytes;
  size_t length;
} hawk_file_t;

/* One artifact to build. */
typedef struct hawk_request_t {
  size_t size;
  const char* name; /* NULL for the first source's stem */
  /* One whose bytes are NULL is read from the path `name`. Several are linked. */
  const hawk_file_t* sources;
  size_t source_count;
  const hawk_file_t* headers; /* from memory, by the name that #include uses */
  size_t header_count;
  const char* const* targets; /* with none, the sources' extensions decide */
  size_t target_count;
  const hawk_pair_t* settings;
  size_t setting_count;
} hawk_request_t;

/* ---- Results --------------------------------------------------------------------------------- */

/* An entry point in one image. A count that is not known is -1. */
typedef struct hawk_kernel_t {
  size_t size;
  const char* name;   /* as in the source, or the name expression */
  const char* symbol; /* as in the binary */
  const char* arch;
  int64_t registers;
  int64_t shared_bytes;
  int64_t spill_bytes;
} hawk_kernel_t;

/* One difference from the nearest earlier build. An empty value means that there was none. */
typedef struct hawk_change_t {
  const char* what; /* new, source, header, setting, environment, toolchain or evicted */
  const char* name;
  const char* old_value;
  const char* new_value;
} hawk_change_t;

/* Something worth knowing that did not stop the work. */
typedef struct hawk_warning_t {
  const char* name;
  const char* message;
} hawk_warning_t;

/* An artifact's build for one target. */
typedef struct hawk_entry_t {
  size_t size;
  const char* target;
  int32_t hit;        /* 1 if nothing was compiled or linked, else 0 */
  const char* origin; /* of the binary: compiler, cache, remote or bundle */
  const char* binary; /* followed by a NUL that is not counted, as are the extras */
  size_t binary_length;
  const hawk_file_t* extras; /* further outputs, such as a cubin's "ptx" */
  size_t extra_count;
  const char* key;
  const char* plugin;
  const char* toolchain;
  const char* emit;
  const char* const* images; /* the archs that the binary holds code for */
  size_t image_count;
  const hawk_change_t* changed; /* why it was not a hit */
  size_t changed_count;
  const hawk_kernel_t* const* kernels;
  size_t kernel_count;
  const char* log;
} hawk_entry_t;

/* The answer to one request. */
typedef struct hawk_artifact_t {
  size_t size;
  const char* name;
  const hawk_entry_t* const* entries; /* sorted by target */
  size_t entry_count;
} hawk_artifact_t;

/* Only hawk makes one. A build's has one artifact, and a bundle's any number. */
typedef struct hawk_result_t {
  size_t size;
  const hawk_artifact_t* const* artifacts;
  size_t artifact_count;
  const hawk_warning_t* warnings;
  size_t warning_count;
} hawk_result_t;

void hawk_result_free(hawk_result_t* result);

/* ---- Building -------------------------------------------------------------------------------- */

/* Gives the binaries, compiling only what the cache lacks. */
hawk_error_t* hawk_build(const hawk_context_t* context, const hawk_request_t* request,
                         hawk_result_t** result);

/* Requests that are built together in the background. A forked child can read a batch that had
 * ended, and free any; waiting there is a usage error. */
typedef struct hawk_batch_t hawk_batch_t;

/* Returns at once. The batch keeps the environment and the working directory of this moment. */
hawk_error_t* hawk_batch_start(const hawk_context_t* context, const hawk_request_t* const* requests,
                               size_t request_count, hawk_batch_t** batch);
/* Sets *ended to 1 if all of the batch has ended within the time, else to 0. With 0 seconds or
 * fewer, it only asks. */
hawk_error_t* hawk_batch_wait(const hawk_batch_t* batch, double seconds, int32_t* ended);
/* Returns at once, and ignores NULL. The requests that still need a compiler fail as cancelled. */
void hawk_batch_cancel(hawk_batch_t* batch);
/* Waits for all of the batch. Gives the result of the request at this place, with the warnings of
 * the whole batch, or returns that request's error. */
hawk_error_t* hawk_batch_result(const hawk_batch_t* batch, size_t place, hawk_result_t** result);
/* Cancels the batch, and waits for its compilers to be stopped. */
void hawk_batch_free(hawk_batch_t* batch);

/* ---- Bundles --------------------------------------------------------------------------------- */

/* Adds a result's binaries to the bundle in the folder `dir`, making it if need be. */
hawk_error_t* hawk_bundle_write(const hawk_result_t* result, const char* dir);
/* Gives the binaries of a bundle, each checked against its checksum. */
hawk_error_t* hawk_bundle_read(const char* dir, hawk_result_t** result);

/* ---- Values under your own keys -------------------------------------------------------------- */

/* Bytes that are checked, evicted and shared as builds are. A key must stand for all that its value
 * depends on. A fault of the cache is a miss, and no error. */
typedef struct hawk_cache_t hawk_cache_t;

/* A value. A NUL follows it, which `length` does not count. */
typedef struct hawk_value_t {
  size_t size;
  const char* data;
  size_t length;
} hawk_value_t;

/* Sets *bytes and *length and returns 0, or returns nonzero to give up. The bytes stay the
 * caller's, and must last until hawk_cache_get_or_compute returns. */
typedef int (*hawk_compute_t)(void* data, const void** bytes, size_t* length);

/* Caches with different namespaces share no keys. */
hawk_error_t* hawk_cache_new(const hawk_context_t* context, const char* name_space,
                             hawk_cache_t** cache);
void hawk_cache_free(hawk_cache_t* cache);
/* Sets *value to NULL if there is none. */
hawk_error_t* hawk_cache_get(const hawk_cache_t* cache, const void* key, size_t key_length,
                             hawk_value_t** value);
hawk_error_t* hawk_cache_put(const hawk_cache_t* cache, const void* key, size_t key_length,
                             const void* bytes, size_t length);
/* However many threads, processes and machines lack the key, one of them calls `compute`. If that
 * gives up, the error's kind is HAWK_ERROR_CANCELLED. */
hawk_error_t* hawk_cache_get_or_compute(const hawk_cache_t* cache, const void* key,
                                        size_t key_length, hawk_compute_t compute, void* data,
                                        hawk_value_t** value);
void hawk_value_free(hawk_value_t* value);

/* ---- Loading and calling --------------------------------------------------------------------- */

/* The code of a result. */
typedef struct hawk_library_t hawk_library_t;
/* Cast it to the function's own type. */
typedef void (*hawk_function_t)(void);

hawk_error_t* hawk_load(const hawk_result_t* result, hawk_library_t** library);
/* Gives a function of the target `host`, by its name in the source, its name expression or its
 * symbol. It lasts as long as the library. `artifact` can be NULL unless several have that name. */
hawk_error_t* hawk_library_function(const hawk_library_t* library, const char* name,
                                    const char* artifact, hawk_function_t* function);
void hawk_library_free(hawk_library_t* library);

/* The host, or a GPU by its vendor's numbering. */
typedef struct hawk_device_t {
  const char* target; /* host, cuda or hip */
  int32_t index;
} hawk_device_t;

/* An address and a length in bytes. */
typedef struct hawk_memory_t {
  void* address;
  size_t length;
} hawk_memory_t;

enum { /* hawk_launch_options_t.flags */
       HAWK_LAUNCH_COOPERATIVE = 1,
       HAWK_LAUNCH_PDL = 2 /* programmatic dependent launch */
};

/* How to launch on a GPU. In each size, a 0 after the first length means 1. */
typedef struct hawk_launch_options_t {
  size_t size;
  hawk_device_t device; /* with no target, the thread's current GPU */
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t cluster[3]; /* zeros for none */
  size_t shared_bytes;
  void* stream; /* a CUstream or hipStream_t */
  uint64_t flags;
} hawk_launch_options_t;

/* A GPU kernel that is not portable. It does not need its library any more. */
typedef struct hawk_gpu_kernel_t hawk_gpu_kernel_t;

/* Finds it as hawk_library_function does. */
hawk_error_t* hawk_library_gpu_kernel(const hawk_library_t* library, const char* name,
                                      const char* artifact, hawk_gpu_kernel_t** kernel);
/* Each argument is the memory that holds its value, whose length is checked against the binary.
 * Returns before the kernel has ended. */
hawk_error_t* hawk_gpu_kernel_launch(const hawk_gpu_kernel_t* kernel,
                                     const hawk_launch_options_t* options,
                                     const hawk_memory_t* arguments, size_t argument_count);
void hawk_gpu_kernel_free(hawk_gpu_kernel_t* kernel);
/* Gives the memory of a __device__ or __constant__ variable, or of one that host code exports. */
hawk_error_t* hawk_library_variable(const hawk_library_t* library, const char* name,
                                    const char* artifact, hawk_device_t device,
                                    hawk_memory_t* variable);
/* Waits for all work on a device, and fails if some of it did. */
hawk_error_t* hawk_synchronize(hawk_device_t device);

#ifdef __cplusplus
}
#endif

#endif
