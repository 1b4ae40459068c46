/* What the watcher, which is preloaded into every tool, tells the core. Private to one build of
 * hawk: nothing here is stored. */
#ifndef HAWK_WATCH_PROTOCOL_H
#define HAWK_WATCH_PROTOCOL_H

#include <stddef.h>
#include <stdint.h>

/* Names the work folder. */
#define HAWK_WATCH_VARIABLE "HAWK_WATCH"
/* In the work folder. The watcher removes it if it cannot add to it. */
#define HAWK_WATCH_LOG "watch.log"
/* In the work folder: the links to the user's folders. The rest is not watched. */
#define HAWK_STAGE "_hawk"
/* A file that changed this lately could change again and keep its time stamps. */
#define HAWK_WATCH_YOUNG_SECONDS 3

enum hawk_watch_kind {
  HAWK_WATCH_READ = 'r',
  HAWK_WATCH_PROGRAM = 'p',
  HAWK_WATCH_LISTED = 'l',
  HAWK_WATCH_FILE = 'f',
  HAWK_WATCH_FOLDER = 'd',
  HAWK_WATCH_ABSENT = 'a',
  HAWK_WATCH_WRITTEN = 'w',
  HAWK_WATCH_STREAM = 's',
  HAWK_WATCH_CLOCK = 'c'
};

/* The log is a run of these, each followed by an absolute path. */
struct hawk_watch_event {
  uint32_t kind;
  uint32_t path_length;
  uint64_t process;
  uint64_t device, inode, size, modified_ns, changed_ns;
  uint64_t checksum; /* of a young file's content when it was opened, else 0 */
};

#define HAWK_WATCH_CHECKSUM_START 0xcbf29ce484222325ULL

/* FNV-1a: it has to notice an edit, not to resist an attacker. */
static inline uint64_t hawk_watch_checksum(uint64_t sum, const char* data, size_t length) {
  for (size_t i = 0; i < length; ++i) sum = (sum ^ (unsigned char)data[i]) * 0x100000001b3ULL;
  return sum;
}

#endif
