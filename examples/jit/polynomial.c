#define _GNU_SOURCE /* for open_memstream */
#include "polynomial.h"

#include <hawk/hawk.h>
#include <stdio.h>
#include <stdlib.h>

struct polynomial {
  hawk_result_t* result;
  hawk_library_t* library;
  hawk_function_t function;
};

static int succeeded(hawk_error_t* error) {
  if (!error) return 1;
  fprintf(stderr, "%spolynomial: %s\n", error->log, error->message);
  hawk_error_free(error);
  return 0;
}

/* Horner's rule, written out. */
static char* generate(const double* coefficients, size_t count, size_t* length) {
  char* text = NULL;
  FILE* out = open_memstream(&text, length);
  if (!out) return NULL;
  fputs("extern \"C\" double evaluate(double x) {\n  double y = 0;\n", out);
  for (size_t i = 0; i < count; ++i) fprintf(out, "  y = y * x + %a;\n", coefficients[i]);
  fputs("  return y;\n}\n", out);
  fclose(out);
  return text;
}

/* A bundle holds one artifact of each name, so each source gets its own: this is FNV-1a. */
static unsigned long long hash_of(const char* text) {
  unsigned long long hash = 0xcbf29ce484222325;
  for (; *text; ++text) hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
  return hash;
}

static int build(const hawk_file_t* source, const char* prebuilt, hawk_result_t** result) {
  char name[32];
  snprintf(name, sizeof name, "polynomial_%016llx", hash_of(source->bytes));
  const hawk_pair_t bundles = {"bundle_path", prebuilt};
  const hawk_request_t request = {.size = sizeof request,
                                  .name = name,
                                  .sources = source,
                                  .source_count = 1,
                                  .settings = &bundles,
                                  .setting_count = prebuilt ? 1 : 0};
  /* A library that builds before every call would keep its context. */
  hawk_context_t* context = NULL;
  const int built = succeeded(hawk_context_new(NULL, &context)) &&
                    succeeded(hawk_build(context, &request, result));
  hawk_context_free(context);
  for (size_t i = 0; built && i < (*result)->warning_count; ++i) {
    fprintf(stderr, "polynomial: warning: %s\n", (*result)->warnings[i].message);
  }
  return built;
}

polynomial* polynomial_new(const double* coefficients, size_t count, const char* prebuilt) {
  size_t length = 0;
  char* text = generate(coefficients, count, &length);
  const hawk_file_t source = {"polynomial.cpp", text, length};
  polynomial* self = calloc(1, sizeof *self);
  if (!text || !self) perror("polynomial");
  const int made =
      text && self && build(&source, prebuilt, &self->result) &&
      succeeded(hawk_load(self->result, &self->library)) &&
      succeeded(hawk_library_function(self->library, "evaluate", NULL, &self->function));
  free(text);
  if (made) return self;
  polynomial_free(self);
  return NULL;
}

double polynomial_at(const polynomial* self, double x) {
  return ((double (*)(double))self->function)(x);
}

int polynomial_was_ready(const polynomial* self) {
  return self->result->artifacts[0]->entries[0]->hit;
}

int polynomial_save(const polynomial* self, const char* folder) {
  return succeeded(hawk_bundle_write(self->result, folder));
}

void polynomial_free(polynomial* self) {
  if (!self) return;
  hawk_library_free(self->library);
  hawk_result_free(self->result);
  free(self);
}
