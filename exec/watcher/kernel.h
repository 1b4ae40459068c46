/* The watcher stands in for the C library's syscall function too, so it calls the kernel itself. */
#ifndef HAWK_WATCH_KERNEL_H
#define HAWK_WATCH_KERNEL_H

#include <errno.h>
#include <sys/syscall.h>

/* Behaves like syscall. */
static inline long call_kernel_directly(long number, const long args[6]) {
#if defined(__x86_64__)
  register long r10 __asm__("r10") = args[3], r8 __asm__("r8") = args[4];
  register long r9 __asm__("r9") = args[5];
  long result = number;
  __asm__ volatile("syscall"
                   : "+a"(result)
                   : "D"(args[0]), "S"(args[1]), "d"(args[2]), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
#elif defined(__aarch64__)
  register long x0 __asm__("x0") = args[0], x1 __asm__("x1") = args[1], x2 __asm__("x2") = args[2];
  register long x3 __asm__("x3") = args[3], x4 __asm__("x4") = args[4], x5 __asm__("x5") = args[5];
  register long x8 __asm__("x8") = number;
  __asm__ volatile("svc 0"
                   : "+r"(x0)
                   : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
                   : "memory");
  const long result = x0;
#else
#error "hawk runs on x86-64 and aarch64"
#endif
  if (result >= 0 || result < -4095) return result;
  errno = (int)-result;
  return -1;
}

/* On a worker, the mirror's library is loaded too. It defines this. */
__attribute__((weak, visibility("default"))) long hawk_call_in_mirror(long number,
                                                                      const long args[6]);

static inline long call_kernel(long number, const long args[6]) {
  return hawk_call_in_mirror ? hawk_call_in_mirror(number, args)
                             : call_kernel_directly(number, args);
}

/* Pointers among the arguments must be cast to long. */
#define KERNEL(name, ...) call_kernel(SYS_##name, (const long[6]){__VA_ARGS__})

#endif
