/* The C ABI between hawk and a compiler plugin. docs/plugins.md is the guide.
 *
 * Growth:   Every struct starts with its size. A minor version only appends fields and adds
 *           constants, and neither side reads past the size that the other gave. Arrays hold
 *           pointers, never structs, for the same reason.
 * Memory:   Whatever hawk hands to an operation is hawk's and lives until that operation returns.
 *           Whatever a plugin hands to a service is copied before the service returns.
 * Threads:  Operations run on several threads at once. One hawk_call stays on one thread.
 * Failure:  An operation succeeds unless it calls fail() or a service fails. The first failure is
 *           the one reported, so after a failed service the operation need only return.
 */
#ifndef HAWK_PLUGIN_H
#define HAWK_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* hawk skips a plugin that was built for another major version. */
#define HAWK_ABI_MAJOR 1
/* Raised when something is appended. Any two minor versions work together. */
#define HAWK_ABI_MINOR 1

/* A list of strings that ends with NULL. From a plugin, NULL itself is the empty list. */
typedef const char* const* hawk_strings;

/* ---- What a plugin declares ------------------------------------------------------------------ */

enum { /* hawk_setting.type */
       HAWK_TYPE_TEXT = 0,
       HAWK_TYPE_BOOL = 1,    /* reads as "true" or "false" */
       HAWK_TYPE_INTEGER = 2, /* not negative */
       HAWK_TYPE_PATH = 3,    /* made absolute */
       HAWK_TYPE_PROGRAM = 4, /* made absolute if it holds a slash */
       HAWK_TYPE_LIST = 5,
       HAWK_TYPE_CHOICE = 6
};

enum { /* hawk_setting.effect: which operations see the setting. It is in the keys of those. */
       HAWK_EFFECT_NONE = 0,    /* all but compile and link */
       HAWK_EFFECT_COMPILE = 1, /* all */
       HAWK_EFFECT_LINK = 2     /* all but compile */
};

/* A row that the plugin adds to the settings table. */
typedef struct hawk_setting {
  size_t size;
  const char* name; /* "<plugin>.x", or "<target>.x" to share it with the target's other plugins */
  uint32_t type;
  uint32_t effect;
  const char* default_value; /* NULL for none */
  const char* help;
  hawk_strings choices; /* for HAWK_TYPE_CHOICE */
} hawk_setting;

enum { /* hawk_output.flags. With neither, the output is made of one source. */
       /* Always made by link(). */
       HAWK_OUTPUT_LINKED = 1,
       /* Made by link() if there are several sources or a prebuilt one, or after add_link(). */
       HAWK_OUTPUT_LINKABLE = 2
};

/* Something that the plugin can emit. */
typedef struct hawk_output {
  size_t size;
  const char* emit;      /* the name that --emit takes */
  const char* extension; /* of the file in a bundle, without the dot */
  uint32_t flags;
} hawk_output;

/* ---- What operations take and give ----------------------------------------------------------- */

/* An installed toolchain. Its identity is its version, the content of `files`, and the content of
 * every program and library that ran during find_toolchain(). */
typedef struct hawk_toolchain {
  size_t size;
  const char* version; /* for people, such as "g++ 12.2.0" */
  hawk_strings archs;  /* what it can build, in canonical spelling */
  hawk_strings files;  /* programs and libraries that take part in a build */
  hawk_strings roots;  /* install prefixes: files under them are recorded by relative path */
  hawk_strings notes;  /* anything that the plugin wants back in later operations */
} hawk_toolchain;

enum { /* hawk_request.arch_origin */
       HAWK_ARCHS_NAMED = 0,
       HAWK_ARCHS_PROBED = 1,
       HAWK_ARCHS_DEFAULT = 2
};

/* What to plan. */
typedef struct hawk_request {
  size_t size;
  const char* emit;
  hawk_strings sources; /* file names of those to compile, without folders */
  hawk_strings archs;   /* from parse_archs() or probe(); never empty */
  uint32_t arch_origin;
  hawk_strings prebuilt; /* file names of those that go straight to link() */
} hawk_request;

/* One compile, which is one cache entry. Paths are relative to the work folder. The folders are
 * links with plain names that are the same in every checkout; the source's file name is the
 * user's, and can hold any character. */
typedef struct hawk_unit {
  size_t size;
  const char* kind; /* from the plan; outputs whose units have one kind share those units */
  hawk_strings archs;
  const char* source;
  hawk_strings include_dirs;
  const char* project_dir; /* what relative paths in flags start from; NULL if there are no flags */
} hawk_unit;

/* Named bytes that a compile, pack or link gave. */
typedef struct hawk_blob {
  size_t size;
  const char* name; /* fit to be a file's name, such as "unit.o" */
  const char* data; /* from a plugin, NULL stands for the file `name` in the work folder */
  size_t length;
} hawk_blob;

/* Compiled units to pack or link. A prebuilt source follows them as a blob that is named after its
 * extension, as in "prebuilt.a". */
typedef struct hawk_join {
  size_t size;
  const char* emit;
  hawk_strings images;           /* from the plan */
  const hawk_blob* const* blobs; /* each unit's, in the plan's order; ends with NULL */
  hawk_strings files;            /* for link(): the blobs as files, relative to the work folder */
  const char* project_dir;       /* for link(): as in hawk_unit */
} hawk_join;

/* An entry point in a unit. A count that is not known is -1. */
typedef struct hawk_kernel {
  size_t size;
  const char* name;   /* as in the source, or the name expression */
  const char* symbol; /* as in the binary */
  const char* arch;
  int64_t registers;
  int64_t shared_bytes;
  int64_t spill_bytes;
} hawk_kernel;

enum { /* hawk_command.flags */
       /* Keep a successful answer until the arguments, the environment or a file that the tool used
        * changes. The only kind of run that is allowed outside compile() and link(). */
       HAWK_RUN_REMEMBER = 1,
       /* Like HAWK_RUN_REMEMBER, but only for this machine and until it reboots. */
       HAWK_RUN_ABOUT_MACHINE = 2,
       /* For a tool that answers by failing: any exit counts as status 0, unless by a signal. */
       HAWK_RUN_IGNORE_STATUS = 4,
       /* Since 1.1, for compile(): hawk may have the plugin's run_steps() do the command's work. */
       HAWK_RUN_IN_STEPS = 8,
       /* Since 1.1, for run_steps(): it only asks the driver a question, so no worker gets it. */
       HAWK_RUN_QUESTION = 16
};

/* A tool to run. It starts in the work folder, with no shell and an allow-listed environment. */
typedef struct hawk_command {
  size_t size;
  hawk_strings argv;        /* argv[0] is an absolute path */
  hawk_strings environment; /* further NAME=VALUE items */
  uint32_t flags;
} hawk_command;

typedef struct hawk_call hawk_call;

/* A file that is slow to make and that many units can use, such as a precompiled header. They are
 * those that differ only in the source, the name expressions and the values of defines. */
typedef struct hawk_preparation {
  size_t size;
  const char* key;  /* whatever it takes from the source, such as the first #include lines */
  const char* file; /* its name in the work folder */
  /* Makes it with run(), and returns nonzero; or returns 0 to do without. It may depend on the
   * values of `fixed_defines`, which are some of the unit's, and of no others. */
  int (*make)(hawk_call*, void* data, hawk_strings fixed_defines);
  void* data;
  const char* why_not; /* since 1.1: with no key, why the compile can use no such file */
} hawk_preparation;

enum { /* the kinds of failure */
       HAWK_FAIL_COMPILE = 0,
       HAWK_FAIL_SETTING = 1,
       HAWK_FAIL_INPUT = 2,
       HAWK_FAIL_TOOLCHAIN = 3
};

/* ---- What hawk lends to an operation --------------------------------------------------------- */

struct hawk_call {
  size_t size;
  /* What find_toolchain() found. NULL there, and in parse_archs() and probe(). */
  const hawk_toolchain* toolchain;

  /* A setting's items. Empty if it has no value, or if this operation may not see it. */
  hawk_strings (*setting)(hawk_call*, const char* name);
  /* A variable of the caller, or NULL. compile() and link() see only the declared ones. */
  const char* (*variable)(hawk_call*, const char* name);
  /* The absolute path of a program, searched on PATH if it has no slash; or NULL. */
  const char* (*find_program)(hawk_call*, const char* name);
  /* A private folder whose path is safe in a shell; NULL on failure. */
  const char* (*work_dir)(hawk_call*);
  /* Runs a tool under the job, time and memory limits, and records the files that it and its
   * children read or looked for. Sets *output to its stdout and stderr. Returns its exit status,
   * or -1 if the service failed. */
  int (*run)(hawk_call*, const hawk_command*, const char** output);
  /* Records a file that was read or looked for where run() cannot see: in the plugin itself, or
   * in a statically linked tool. A relative path starts from the work folder in compile() and
   * link(), and elsewhere from the working directory. There, call it before looking, and end a
   * folder's path with a slash if the names in it count. */
  void (*depend)(hawk_call*, const char* path);
  /* Keeps this result out of the cache. */
  void (*uncacheable)(hawk_call*, const char* reason);
  /* Adds to the log, which is stored with the result and shown with a failure. */
  void (*log)(hawk_call*, const char* text);
  /* Raises a warning, whose name is lower-case words joined by hyphens. Not stored. */
  void (*warn)(hawk_call*, const char* name, const char* message);
  /* Fails the operation. If a setting is named, hawk adds where it was set. */
  void (*fail)(hawk_call*, uint32_t kind, const char* setting, const char* message);

  /* The answer of find_toolchain(). */
  void (*set_toolchain)(hawk_call*, const hawk_toolchain*);
  /* The answer of parse_archs() and probe(); from plan(), an image that the output will hold. */
  void (*add_arch)(hawk_call*, const char* arch);
  /* From plan(): a unit, for the source with this index. */
  void (*add_unit)(hawk_call*, size_t source, const char* kind, hawk_strings archs);
  /* From plan(): a fact that changes the binary and that no setting shows, such as what "native"
   * means here. It enters every key of the plan, and the result. */
  void (*add_detail)(hawk_call*, const char* name, const char* value);
  /* From compile(), pack() and link(). The first is the binary; the others are extra outputs. */
  void (*add_blob)(hawk_call*, const hawk_blob*);
  /* From compile(). If link() gives any, they replace the units', and keep their names. */
  void (*add_kernel)(hawk_call*, const hawk_kernel*);

  /* For compile(), once. Returns NULL unless hawk finds that the file pays. Else the file is in the
   * work folder, its inputs hold and count as the unit's, and its fixed defines are returned.
   * A plugin that must do without it after all removes it, and is not offered it again. */
  hawk_strings (*prepare)(hawk_call*, const hawk_preparation*);
  /* From plan(): a linkable output is to be linked, even if it has only one source. */
  void (*add_link)(hawk_call*);

  /* Since 1.1. From find_toolchain(), after set_toolchain(): the target's other available plugins
   * go first, whatever their priority. It is for a toolchain that the user has not put on PATH. */
  void (*rank_last)(hawk_call*);
};

/* Since 1.1: the user's <name>.flags, of which some may mean what a setting means. */
typedef struct hawk_flags hawk_flags;
struct hawk_flags {
  size_t size;
  hawk_strings words;
  /* The text of a file of further flags, or NULL if the service failed. */
  const char* (*read_file)(hawk_flags*, const char* path);
  /* Gives a setting the value, or adds it to a list. Returns 0 if the flag must stay a flag. */
  int (*imply)(hawk_flags*, const char* setting, const char* value);
  /* A name for a folder that is the same wherever the folder is. It is a link in the work folder.
   */
  const char* (*movable_path)(hawk_flags*, const char* folder);
  /* Adds a word to the flags that later operations see. */
  void (*keep)(hawk_flags*, const char* word);
};

/* ---- The plugin ------------------------------------------------------------------------------ */

enum { /* hawk_plugin.flags */
       HAWK_PLUGIN_ACCEPTS_OPT_LEVEL = 1,
       /* The operations that run on hits learn of files and variables only through the services,
        * or name them with depend(). hawk then skips them while none of that changes. */
       HAWK_PLUGIN_NAMES_ITS_INPUTS = 2,
       /* Since 1.1: a header from memory whose name can be no file's is given as hawk-named/N in
        * the first include folder, and its name is in hawk-named/N.name. N counts from 0. */
       HAWK_PLUGIN_TAKES_ANY_HEADER_NAME = 4
};

/* Everything in it lives as long as the library. hawk itself adds the settings <target>.arch,
 * <target>.emit, <target>.plugin, <name>.flags and, if there is a link(), <name>.link_flags. */
typedef struct hawk_plugin {
  size_t size;
  uint32_t abi_major;
  uint32_t abi_minor;
  const char* name;    /* lower-case letters, digits and underscores, as is the target */
  const char* version; /* in every key: change it whenever the same request gives other results */
  const char* target;
  int32_t priority; /* the highest available plugin of a target is its default */
  uint32_t flags;
  hawk_strings extensions;             /* of its sources, with the dot */
  const hawk_output* const* outputs;   /* the default first; ends with NULL */
  const hawk_setting* const* settings; /* ends with NULL; optional */
  hawk_strings environment;            /* variables that its tools see, and that enter the key */
  const char* fallback_arch;           /* optional: for when none is named or probed */
  /* A source with a kernel named "sample" that loops and uses the integer macro SAMPLE_VALUE.
   * hawk-conformance and `hawk doctor` compile it. */
  const char* sample;

  /* Calls set_toolchain(), or fails with the reason and the remedy. Runs on hits too. */
  void (*find_toolchain)(hawk_call*);
  /* Optional: gives the archs that `text` names, in canonical spelling and order. By default the
   * text is split at commas, semicolons and spaces, and sorted. */
  void (*parse_archs)(hawk_call*, const char* text);
  /* Optional: gives the archs of this machine's visible devices, if there are any. */
  void (*probe)(hawk_call*);
  /* Optional: gives units and images, and refuses what the toolchain cannot build. Runs on hits
   * too. By default there is a unit for each source and arch, whose kind is the emit. */
  void (*plan)(hawk_call*, const hawk_request*);
  /* Gives blobs, kernels and the log. */
  void (*compile)(hawk_call*, const hawk_unit*);
  /* Optional: makes an output that is not linked, in memory. Runs on hits too. By default there
   * must be one unit, and its blobs are the output. */
  void (*pack)(hawk_call*, const hawk_join*);
  /* Makes a linked output, which is cached like a unit. Needed only if one is declared. */
  void (*link)(hawk_call*, const hawk_join*);

  hawk_strings prebuilt_extensions; /* of sources that link() takes as they are, such as ".o" */
  /* Since 1.1, and optional: runs first if there are flags, and on hits too. */
  void (*read_flags)(hawk_call*, hawk_flags*);
} hawk_plugin;

/* The one symbol that a plugin must export. */
__attribute__((visibility("default"))) const hawk_plugin* hawk_plugin_entry(void);

/* Since 1.1, and optional: the flags under which the compiler rounds every floating-point operation
 * by itself, so that a portable kernel has the same bits on every target. Each flag is followed by
 * a word, and is left out if one of the user's flags holds that word. For example:
 *     {"-ffp-contract=off", "fp-contract", NULL} */
__attribute__((visibility("default"))) hawk_strings hawk_plugin_portable_flags(void);

/* ---- Since 1.1: a compiler's own command line, as in `hawk g++ -c k.cpp` --------------------- */

enum { /* hawk_reading.uses: what the result rests on, beyond files and variables */
       HAWK_USES_FOLDER = 1, /* the working directory's own path */
       HAWK_USES_CPU = 2,
       HAWK_USES_DEVICES = 4,   /* those that the plugin's probe() gives */
       HAWK_USES_FILE_TIMES = 8 /* when its sources and headers were modified */
};

/* What a plugin makes of a command line. */
typedef struct hawk_reading {
  size_t size;
  /* NULL, or why it cannot be cached, in lower-case words joined by hyphens. */
  const char* pass_through;
  hawk_strings argv;    /* what to run: the same, but for the paths from relative_path() */
  hawk_strings key;     /* words that stand for argv in the key */
  hawk_strings sources; /* the files that it compiles or links */
  const char* output;   /* the file that it must write; NULL if the compiler names it */
  uint32_t uses;
  /* Optional: folders that `key` leaves out, as it does the working directory. The result serves
   * in other such folders only after free_folders(). */
  hawk_strings movable_folders;
} hawk_reading;

/* A step that has run, or that the cache has. */
typedef struct hawk_step {
  size_t size;
  int status;
  const char* out;
  const char* err;
} hawk_step;

typedef struct hawk_launch hawk_launch;

/* What hawk lends to the operations of a hawk_launcher. All but the first five fields are only for
 * run_steps(), which may use them from several threads. */
struct hawk_launch {
  size_t size;
  hawk_strings argv; /* argv[0] is an absolute path */
  const char* cwd;   /* where it runs, which need not be where the plugin does */
  /* The path as launcher.base_dir wants it spelled. */
  const char* (*relative_path)(hawk_launch*, const char* path);
  void (*set_reading)(hawk_launch*, const hawk_reading*);

  const char* folder; /* for the files that steps hand to each other; safe in a shell */
  /* Runs a tool in the user's folder and environment, and watches it. It is stopped once
   * `is_unwanted`, if that is given, returns nonzero. Returns NULL if it did not run to its end. */
  const hawk_step* (*run)(hawk_launch*, const hawk_command*, int (*is_unwanted)(void*), void* data);
  /* A step that was stored under this key and whose inputs hold, or NULL. */
  const hawk_step* (*find)(hawk_launch*, hawk_strings key);
  /* Writes the files that a step from find() wrote. Returns 0 if it cannot. */
  int (*restore)(hawk_launch*, const hawk_step*);
  /* Stores a step from run(), with the files that it wrote. The files that it read are its inputs,
   * except for those in `covered`, which the key must stand for. So must it for all in `folder`. */
  void (*store)(hawk_launch*, const hawk_step*, hawk_strings key, hawk_strings covered);
  /* Adds to what the command prints. */
  void (*print)(hawk_launch*, const char* out, const char* err);
  /* Like hawk_call's, but the file is in `folder`, and make() gets no call and no defines. */
  int (*prepare)(hawk_launch*, const hawk_preparation*);
  /* Says that the preprocessed text does not depend on the paths of the movable folders. */
  void (*free_folders)(hawk_launch*);
};

typedef struct hawk_launcher {
  size_t size;
  hawk_strings compilers;   /* such as "gcc", which also stands for aarch64-linux-gnu-gcc-13 */
  hawk_strings environment; /* the variables that steer them */
  /* A command that compiles the plugin's sample, given -DNAME=VALUE, the source and -o FILE. */
  hawk_strings sample_command;
  /* Calls set_reading(), or leaves the command to another plugin. Runs on hits too. */
  void (*read)(hawk_launch*);
  /* Optional: does on a miss just what the command would, and returns its exit status. If it
   * returns -1, hawk runs the command itself. */
  int (*run_steps)(hawk_launch*);
} hawk_launcher;

/* Optional. */
__attribute__((visibility("default"))) const hawk_launcher* hawk_plugin_launcher(void);

#ifdef __cplusplus
}
#endif

#endif
