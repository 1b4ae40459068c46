/* A JIT library: it turns a polynomial into machine code that has the coefficients built in. */
#ifndef POLYNOMIAL_H
#define POLYNOMIAL_H

#include <stddef.h>

typedef struct polynomial polynomial;

/* The highest power's coefficient goes first. `prebuilt` is NULL, or a folder that polynomial_save
 * wrote, which is tried before any compiler. On failure it prints why and returns NULL. */
polynomial* polynomial_new(const double* coefficients, size_t count, const char* prebuilt);
double polynomial_at(const polynomial* self, double x);
/* Nonzero if no compiler had to run. */
int polynomial_was_ready(const polynomial* self);
/* Adds its code to a folder, to be shipped. It needs the features of this CPU, unless
 * HAWK_HOST_ARCH named an older one. Returns 0 on failure. */
int polynomial_save(const polynomial* self, const char* folder);
void polynomial_free(polynomial* self);

#endif
