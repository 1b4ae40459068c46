/* The format in which the watcher, which is preloaded into every tool, reports to the core. It is
 * private to one build of hawk, and nothing in it is stored. */
#ifndef HAWK_WATCH_PROTOCOL_H
#define HAWK_WATCH_PROTOCOL_H

#include <stddef.h>
#include <stdint.h>

/* This environment variable names the work folder. */
#define HAWK_WATCH_VARIABLE "HAWK_WATCH"
/* On a worker, this one names the folder that mirrors the client's files. */
#define HAWK_MIRROR_VARIABLE "HAWK_MIRROR"
/* The names in the work folder of the links by which the two libraries are preloaded. */
#define HAWK_WATCH_LINK_NAME "watch.so"
#define HAWK_MIRROR_LINK_NAME "mirror.so"
/* The log's name in the work folder. The watcher removes the log if it cannot append to it. */
#define HAWK_WATCH_LOG "watch.log"
/* This subfolder of the work folder holds the links to the user's folders. The rest of the work
 * folder is not watched. */
#define HAWK_STAGE "_hawk"
/* A file that changed within this many seconds could change again and keep its time stamps. */
#define HAWK_WATCH_YOUNG_SECONDS 3

enum hawk_watch_kind {
  HAWK_WATCH_READ = 'r',
  HAWK_WATCH_PROGRAM = 'p',
  HAWK_WATCH_LISTED = 'l',
  HAWK_WATCH_FILE = 'f',
  HAWK_WATCH_FOLDER = 'd',
  HAWK_WATCH_ABSENT = 'a',
  HAWK_WATCH_WRITTEN = 'w',
  HAWK_WATCH_APPENDED = 'W',
  HAWK_WATCH_STREAM = 's',
  HAWK_WATCH_CLOCK = 'c',
  HAWK_WATCH_LINK = 'k',        /* The text is the link's, or empty if the path is no link. */
  HAWK_WATCH_RUN = 'x',         /* This file is about to be run, by the name in the text. */
  HAWK_WATCH_RUN_SETTLED = 'X', /* It has started under the watcher, or could not be run. */
  HAWK_WATCH_UNSEEN = 'u'       /* The text names a function whose work cannot be followed. */
};

/* The log is a sequence of these events, each followed by an absolute path and a text. Unless
 * its kind says otherwise, the text is "." if the tool gave a relative path, and else empty. */
struct hawk_watch_event {
  uint32_t kind;
  uint16_t path_length, text_length;
  uint64_t process;
  uint64_t device, inode, size, modified_ns, changed_ns;
  uint64_t checksum; /* of a young file's content when it was opened, else 0 */
};

#define HAWK_WATCH_CHECKSUM_START 0xcbf29ce484222325ULL

/* FNV-1a is enough, because the checksum has to detect an edit and not to resist an attacker. */
static inline uint64_t hawk_watch_checksum(uint64_t sum, const char* data, size_t length) {
  for (size_t i = 0; i < length; ++i) sum = (sum ^ (unsigned char)data[i]) * 0x100000001b3ULL;
  return sum;
}

#endif
