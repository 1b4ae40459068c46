#define _GNU_SOURCE
#include "loader.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "kernel.h"
#include "log.h"
#include "report.h"

/* The folders in which a loaded file has its libraries looked for. */
struct search_paths {
  const char *file, *rpath, *runpath;
};

static char program[PATH_MAX];
static struct search_paths programs_paths;
/* The loader reads the variable once, at the start. */
static const char* library_path;
/* The process that has called dlopen. A child that it forks must not take the loader's lock. */
static pid_t loading_process;

bool join_path(char* out, const char* folder, size_t folder_length, const char* name) {
  const size_t size = strlen(name) + 1;
  if (folder_length + 1 + size > PATH_MAX) return false;
  memmove(out, folder, folder_length);
  if (folder_length > 0) out[folder_length++] = '/';
  memcpy(out + folder_length, name, size);
  return true;
}

static bool find_file(const char* path, struct stat* status) {
  return KERNEL(newfstatat, AT_FDCWD, (long)path, (long)status) == 0;
}

bool is_runnable(const char* path) {
  struct stat status;
  return find_file(path, &status) && S_ISREG(status.st_mode) &&
         KERNEL(faccessat, AT_FDCWD, (long)path, X_OK) == 0;
}

static bool look_for(const char* folder, const char* name) {
  char path[PATH_MAX];
  struct stat status;
  if (!join_path(path, folder, strlen(folder), name)) return false;
  report_lookup(AT_FDCWD, path);
  return find_file(path, &status);
}

/* The loader prefers a copy for this processor's level. */
static bool look_in_folder(const char* folder, const char* name) {
  static const char* const levels[] = {"glibc-hwcaps/x86-64-v2", "glibc-hwcaps/x86-64-v3",
                                       "glibc-hwcaps/x86-64-v4"};
  const bool has_levels = look_for(folder, "glibc-hwcaps");
  for (size_t i = 0; has_levels && i < sizeof levels / sizeof *levels; ++i) {
    char level[PATH_MAX];
    if (join_path(level, folder, strlen(folder), levels[i])) look_for(level, name);
  }
  return look_for(folder, name);
}

/* $ORIGIN stands for the folder of `file`. */
static bool look_in_list(const char* list, const char* file, const char* name) {
  for (const char* item = list && list[0] ? list : NULL; item;) {
    const size_t length = strcspn(item, ":");
    const size_t token = !strncmp(item, "$ORIGIN", 7) ? 7 : !strncmp(item, "${ORIGIN}", 9) ? 9 : 0;
    const char* slash = token ? strrchr(file, '/') : NULL;
    const size_t origin = slash ? (size_t)(slash - file) : 0;
    char folder[origin + length + 1];
    memcpy(folder, file, origin);
    memcpy(folder + origin, item + token, length - token);
    folder[origin + length - token] = '\0';
    if (look_in_folder(folder, name)) return true;
    item = item[length] ? item + length + 1 : NULL;
  }
  return false;
}

/* The system's own folders come last, and are left out. */
static void report_search(const char* name, const struct search_paths* own) {
  if (strchr(name, '/')) {
    report_lookup(AT_FDCWD, name);
    return;
  }
  if (!own->runpath && (look_in_list(own->rpath, own->file, name) ||
                        look_in_list(programs_paths.rpath, program, name))) {
    return;
  }
  if (!look_in_list(library_path, program, name)) look_in_list(own->runpath, own->file, name);
}

/* The loader has made the addresses in the dynamic section absolute, unless that is read-only. */
static const char* string_table(const struct link_map* object) {
  for (const ElfW(Dyn)* entry = object->l_ld; entry && entry->d_tag != DT_NULL; ++entry) {
    const ElfW(Addr) address = entry->d_un.d_ptr;
    if (entry->d_tag != DT_STRTAB) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF has addresses as integers.
    return (const char*)(address < object->l_addr ? object->l_addr + address : address);
  }
  return NULL;
}

static struct search_paths search_paths_of(const struct link_map* object) {
  struct search_paths paths = {object->l_name[0] ? object->l_name : program, NULL, NULL};
  const char* strings = string_table(object);
  for (const ElfW(Dyn)* entry = object->l_ld; strings && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_RPATH) paths.rpath = strings + entry->d_un.d_val;
    if (entry->d_tag == DT_RUNPATH) paths.runpath = strings + entry->d_un.d_val;
  }
  return paths;
}

static void report_program(const char* path) {
  struct stat status;
  if (strchr(path, '/') && find_file(path, &status)) {
    append_input(HAWK_WATCH_PROGRAM, AT_FDCWD, path, &status, -1);
  }
}

static int report_object(struct dl_phdr_info* loaded, size_t size, void* unused) {
  (void)size;
  (void)unused;
  report_program(loaded->dlpi_name);
  struct link_map object = {.l_addr = loaded->dlpi_addr, .l_name = (char*)loaded->dlpi_name};
  for (int i = 0; i < loaded->dlpi_phnum; ++i) {
    if (loaded->dlpi_phdr[i].p_type != PT_DYNAMIC) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF has addresses as integers.
    object.l_ld = (ElfW(Dyn)*)(loaded->dlpi_addr + loaded->dlpi_phdr[i].p_vaddr);
  }
  const struct search_paths paths = search_paths_of(&object);
  if (!loaded->dlpi_name[0]) programs_paths = paths;
  const char* strings = string_table(&object);
  for (const ElfW(Dyn)* entry = object.l_ld; strings && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) report_search(strings + entry->d_un.d_val, &paths);
  }
  return 0;
}

void report_dlopen(const char* name, const void* caller) {
  const int error = errno;
  if (name && watching()) {
    loading_process = getpid();
    Dl_info unused;
    void* object = NULL;
    const bool is_known = dladdr1(caller, &unused, &object, RTLD_DL_LINKMAP);
    const struct search_paths paths = is_known ? search_paths_of(object) : programs_paths;
    report_search(name, &paths);
  }
  errno = error;
}

void report_code_loaded_since_start(void) {
  const int error = errno;
  if (loading_process == getpid()) dl_iterate_phdr(report_object, NULL);
  errno = error;
}

/* The C library loads code of its own without dlopen, so this does not depend on that call. */
__attribute__((destructor)) static void report_end(void) {
  const int error = errno;
  if (watching()) dl_iterate_phdr(report_object, NULL);
  errno = error;
}

/* A program's links count too, since it may find the rest of its toolchain by its real path. */
__attribute__((constructor)) static void report_start(int count, char** argv) {
  const int error = errno;
  if (!watching()) return;
  library_path = getenv("LD_LIBRARY_PATH");
  KERNEL(readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)program, sizeof program - 1);
  report_program(program);
  dl_iterate_phdr(report_object, NULL);

  // NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval returns every value as an integer.
  const char* started = (const char*)getauxval(AT_EXECFN);
  /* If the loader itself was run, it may have put the program's name there. */
  const bool is_loader = getauxval(AT_BASE) == 0;
  struct stat run, running;
  if (started && find_file(is_loader ? program : started, &run)) {
    append_event(HAWK_WATCH_RUN_SETTLED, "/", NULL, &run, -1);
    report_link_text(AT_FDCWD, started);
    report_links(AT_FDCWD, started);
    /* For a script, the kernel has put the interpreter's path first. */
    const bool is_script = find_file(program, &running) && running.st_ino != run.st_ino;
    if (is_script && count > 0) report_links(AT_FDCWD, argv[0]);
    if (is_loader) report_program(started);
  }
  errno = error;
}
