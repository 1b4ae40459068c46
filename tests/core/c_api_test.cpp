// The C API. tests/install uses it from C, and from C++ with another ABI.
#include <sys/stat.h>

#include <cmath>
#include <utility>

#include "hawk/hawk.h"
#include "tests/support/sandbox.hpp"

namespace hawk::test {
namespace {

void succeeds(hawk_error_t* error) {
  const std::string message = error ? error->message : "";
  hawk_error_free(error);
  REQUIRE_MESSAGE(message.empty(), message);
}

void fails(hawk_error_t* error, int kind, const std::string& part) {
  REQUIRE_MESSAGE(error, part);
  CHECK(error->kind == kind);
  CHECK_HOLDS(std::string(error->message) + error->log, part);
  hawk_error_free(error);
}

hawk_file_t file_of(const char* name, std::string_view text) {
  return {name, text.data(), text.size()};
}

hawk_request_t request_of(const hawk_file_t& source) {
  hawk_request_t request{};
  request.size = sizeof request;
  request.sources = &source;
  request.source_count = 1;
  return request;
}

struct FromC : Sandbox {
  FromC() { open(nullptr, 0); }
  ~FromC() {
    hawk_result_free(result);
    hawk_context_free(hawk);
  }

  void open(const char* project, std::uint64_t flags) {
    const auto dir = path("cache");
    const hawk_pair_t settings[] = {{"cache.dir", dir.c_str()}, {"plugin_path", FAKES_DIR}};
    const hawk_context_options_t options = {sizeof options, settings, 2, project, flags};
    hawk_context_free(hawk);
    succeeds(hawk_context_new(&options, &hawk));
  }
  hawk_error_t* build(const hawk_request_t& request) {
    hawk_result_free(result);
    return hawk_build(hawk, &request, &result);
  }
  const hawk_entry_t& entry() const { return *result->artifacts[0]->entries[0]; }

  hawk_context_t* hawk = nullptr;
  hawk_result_t* result = nullptr;
};

}  // namespace

TEST_CASE("the C API's structs keep their layout") {
  CHECK(offsetof(hawk_error_t, log) == 24);
  CHECK(offsetof(hawk_context_options_t, flags) == 32);
  CHECK(offsetof(hawk_request_t, setting_count) == 72);
  CHECK(offsetof(hawk_kernel_t, spill_bytes) == 48);
  CHECK(offsetof(hawk_entry_t, log) == 144);
  CHECK(offsetof(hawk_artifact_t, entry_count) == 24);
  CHECK(offsetof(hawk_result_t, warning_count) == 32);
  CHECK(offsetof(hawk_value_t, length) == 16);
  CHECK(offsetof(hawk_launch_options_t, flags) == 80);
  CHECK(sizeof(hawk_pair_t) == 16);
  CHECK(sizeof(hawk_file_t) == 24);
  CHECK(sizeof(hawk_change_t) == 32);
  CHECK(sizeof(hawk_warning_t) == 16);
  CHECK(hawk_version() == version());
}

TEST_CASE_FIXTURE(FromC, "C builds, bundles, loads and calls") {
  const auto source = file_of("k.cpp",
                              "#include \"k.h\"\n#warning mind\n"
                              "template <int N> int f() { return N + A + sizeof TEXT; }");
  const auto header = file_of("k.h", "#define A (B * 10)");
  hawk_pair_t settings[] = {
      {"defines", "B=2"}, {"defines", "TEXT=\"a 'b\""}, {"name_expressions", "f<100>"}};
  auto request = request_of(source);
  request.name = "sum";
  request.headers = &header;
  request.header_count = 1;
  request.settings = settings;
  request.setting_count = 3;
  succeeds(build(request));
  CHECK(!entry().hit);
  succeeds(build(request));
  CHECK(entry().hit);
  CHECK(std::string_view(entry().origin) == "cache");
  CHECK(join({result->artifacts[0]->name, entry().target, entry().plugin, entry().emit,
              entry().images[0]},
             " ") == "sum host host_gcc shared native");
  CHECK(std::string_view(entry().key).size() == 64);
  CHECK_HOLDS(entry().log, "mind");
  REQUIRE(entry().kernel_count == 1);
  CHECK(std::string_view(entry().kernels[0]->symbol) == "_Z1fILi100EEiv");
  CHECK(entry().kernels[0]->registers == -1);

  settings[0].value = "B=3";
  succeeds(build(request));
  REQUIRE(entry().changed_count == 1);
  CHECK(std::string_view(entry().changed[0].new_value) == "B=3");

  succeeds(hawk_bundle_write(result, path("out").c_str()));
  hawk_result_t* bundle = nullptr;
  succeeds(hawk_bundle_read(path("out").c_str(), &bundle));
  hawk_library_t* library = nullptr;
  succeeds(hawk_load(bundle, &library));
  hawk_result_free(bundle);
  hawk_function_t function = nullptr;
  succeeds(hawk_library_function(library, "f<100>", nullptr, &function));
  CHECK(reinterpret_cast<int (*)()>(function)() == 135);
  fails(hawk_library_function(library, "f<100>", "other", &function), HAWK_ERROR_USAGE, "other");
  CHECK(!function);
  hawk_library_free(library);
  fails(hawk_bundle_read(path("none").c_str(), &bundle), HAWK_ERROR_INPUT, "none");
}

TEST_CASE_FIXTURE(FromC, "C gives files, a project and the choice of environment") {
  const auto file = write("k.echo", "on disk");
  const hawk_file_t source = {file.c_str(), nullptr, 0};
  set_variable("HAWK_OPT_LEVEL", "O9");
  fails(build(request_of(source)), HAWK_ERROR_SETTING, "HAWK_OPT_LEVEL");
  CHECK(result == nullptr);
  open(write("hawk.toml", "[absent]\nkey = 1").c_str(), HAWK_CONTEXT_IGNORE_ENVIRONMENT);
  succeeds(build(request_of(source)));
  CHECK(std::string(entry().binary, entry().binary_length) == "on disk");
  REQUIRE(result->warning_count == 1);
  CHECK(std::string_view(result->warnings[0].name) == "unknown-table");
}

TEST_CASE_FIXTURE(FromC, "C's batches outlive their context, and can be cancelled") {
  REQUIRE(::mkfifo(path("endless.h").c_str(), 0600) == 0);
  const auto text = "#include <" + path("endless.h>");
  const hawk_file_t sources[] = {file_of("k.echo", "known"), file_of("k.cpp", text)};
  const auto known = request_of(sources[0]), endless = request_of(sources[1]);
  const hawk_request_t* const requests[] = {&known, &endless};
  succeeds(build(known));
  hawk_batch_t* batch = nullptr;
  succeeds(hawk_batch_start(hawk, requests, 2, &batch));
  hawk_context_free(std::exchange(hawk, nullptr));
  std::int32_t ended = -1;
  for (const double seconds : {0.0, -1.0, std::nan(""), 0.05}) {
    succeeds(hawk_batch_wait(batch, seconds, &ended));
    CHECK(ended == 0);
  }
  hawk_batch_cancel(batch);
  succeeds(hawk_batch_wait(batch, INFINITY, &ended));
  CHECK(ended == 1);
  hawk_result_free(result);
  fails(hawk_batch_result(batch, 1, &result), HAWK_ERROR_CANCELLED, "cancelled");
  succeeds(hawk_batch_result(batch, 0, &result));
  hawk_batch_free(batch);
  CHECK(std::string_view(entry().binary) == "known");
}

TEST_CASE_FIXTURE(FromC, "C's bad arguments are errors that name them") {
  const auto refuses = [](hawk_error_t* error, const char* why) {
    fails(error, HAWK_ERROR_USAGE, why);
  };
  const auto source = file_of("k.echo", "text");
  const auto good = request_of(source);
  const auto with = [&](auto field, auto value) {
    auto request = good;
    request.*field = value;
    return request;
  };
  refuses(hawk_build(nullptr, &good, &result), "context is NULL");
  refuses(hawk_build(hawk, nullptr, &result), "request is NULL");
  refuses(hawk_build(hawk, &good, nullptr), "result is NULL");
  refuses(hawk_bundle_write(nullptr, "out"), "result is NULL");
  refuses(hawk_batch_result(nullptr, 0, &result), "batch is NULL");
  refuses(build(with(&hawk_request_t::size, 0)), "request.size is 0");
  refuses(build(with(&hawk_request_t::source_count, 0)), "needs a source");
  refuses(build(with(&hawk_request_t::source_count, SIZE_MAX)), "the limit is");
  refuses(build(with(&hawk_request_t::target_count, 1)), "request.targets is NULL");
  refuses(build(request_of({nullptr, "", 0})), "request.sources[0]: name is NULL");
  refuses(build(request_of({"k.echo", nullptr, 3})), "bytes is NULL");
  fails(build(request_of({"k.echo", "", SIZE_MAX})), HAWK_ERROR_INPUT, "the limit is");
  const hawk_request_t* const requests[] = {&good, nullptr};
  hawk_batch_t* batch = nullptr;
  refuses(hawk_batch_start(hawk, requests, 2, &batch), "requests[1]: request is NULL");
  const hawk_context_options_t options = {sizeof options, nullptr, 0, nullptr, 2};
  hawk_context_t* other = nullptr;
  refuses(hawk_context_new(&options, &other), "options.flags");

  // A program that was built against a later hawk.h works until it uses what is new.
  struct {
    hawk_request_t request;
    std::uint64_t added;
  } later = {with(&hawk_request_t::size, sizeof later), 0};
  succeeds(build(later.request));
  later.added = 1;
  refuses(build(later.request), "sets a field");
}

TEST_CASE_FIXTURE(FromC, "values are kept under a caller's own keys") {
  hawk_cache_t* cache = nullptr;
  hawk_value_t* value = nullptr;
  fails(hawk_cache_new(hawk, "", &cache), HAWK_ERROR_USAGE, "namespace");
  succeeds(hawk_cache_new(hawk, "mine", &cache));
  succeeds(hawk_cache_get(cache, "a\0b", 3, &value));
  CHECK(value == nullptr);

  const hawk_compute_t give_up = [](void*, const void**, size_t*) { return 1; };
  const hawk_compute_t compute = [](void* text, const void** bytes, size_t* length) {
    *bytes = text;
    *length = 3;
    return 0;
  };
  const auto take = [&] {
    std::string bytes(value->data, value->length);
    hawk_value_free(value);
    return bytes;
  };
  std::string text = "new";
  fails(hawk_cache_get_or_compute(cache, "a\0b", 3, give_up, nullptr, &value), HAWK_ERROR_CANCELLED,
        "gave up");
  for (const auto function : {compute, give_up}) {
    succeeds(hawk_cache_get_or_compute(cache, "a\0b", 3, function, text.data(), &value));
    CHECK(take() == "new");
  }
  succeeds(hawk_cache_put(cache, "a\0b", 3, nullptr, 0));
  succeeds(hawk_cache_get(cache, "a\0b", 3, &value));
  CHECK(take().empty());
  fails(hawk_cache_put(cache, nullptr, 1, "", 0), HAWK_ERROR_USAGE, "key is NULL");
  hawk_cache_free(cache);
}

}  // namespace hawk::test
