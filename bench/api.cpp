// Hits through the C++ API, in a folder that holds the kernels. It prints microseconds.
//
//   api fill        builds 0.cpp to 999.cpp
//   api first       one stat call, and then the mean first hit on each of those
//   api repeated    one stat call, and a repeated hit from one thread and from two
//   api immutable   a repeated hit with no user headers, with immutable ones, and with checked ones
#include <sys/stat.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <thread>

#include "hawk/context.hpp"

namespace {

using Clock = std::chrono::steady_clock;

double microseconds_each(int count, const std::function<void(int)>& action) {
  const auto start = Clock::now();
  for (int i = 0; i < count; ++i) action(i);
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count() / count;
}

double one_stat() {
  const std::string path = std::filesystem::absolute("shared.h");
  struct stat status;
  return microseconds_each(50'000, [&](int) { ::stat(path.c_str(), &status); });
}

void hit(const hawk::Context& context, const hawk::Request& request) {
  if (!context.build(request).artifacts.at(0).entries.at("host").hit) std::abort();
}

void repeat(const hawk::Context& context) {
  const hawk::Request request{.sources = {{"host.cpp"}}};
  context.build(request);
  // Long enough to include the toolchain's check, which comes once a second.
  const auto many = [&] { return microseconds_each(300'000, [&](int) { hit(context, request); }); };
  const double stat = one_stat(), alone = many();
  const double both = microseconds_each(1, [&](int) {
    const std::jthread other(many);
    many();
  });
  std::printf("%f %f %f\n", stat, alone, both / 600'000);
}

void repeat_with_headers(const hawk::Context& context) {
  const std::vector<hawk::Request> requests = {
      {.sources = {{"host.cpp"}}},
      {.sources = {{"uses_library.cpp"}}, .settings = {{"immutable_include_dirs", "library=1"}}},
      {.sources = {{"uses_library.cpp"}}, .settings = {{"include_dirs", "library"}}}};
  context.build(requests);
  std::array<double, 3> times{};
  constexpr int turns = 100;
  for (int turn = 0; turn < turns; ++turn) {
    for (std::size_t i = 0; i < requests.size(); ++i) {
      const int count = i == 2 ? 5 : 1000;
      times.at(i) += microseconds_each(count, [&](int) { hit(context, requests[i]); }) / turns;
    }
  }
  std::printf("%f %f %f\n", times[0], times[1], times[2]);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view mode = argc == 2 ? argv[1] : "";
  std::vector<hawk::Request> requests;
  for (int i = 0; i < 1000; ++i) requests.push_back({.sources = {{std::to_string(i) + ".cpp"}}});
  const hawk::Context context;
  if (mode == "fill") context.build(requests);
  if (mode == "repeated") repeat(context);
  if (mode == "immutable") repeat_with_headers(context);
  if (mode == "first") {
    const double stat = one_stat();
    std::printf("%f %f\n", stat,
                microseconds_each(1000, [&](int i) { hit(context, requests[i]); }));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
