// A user's program, written against the first release. It prints the same with every later one.
#include <hawk/batch.hpp>
#include <hawk/bundle.hpp>
#include <hawk/cache.hpp>
#include <hawk/config.hpp>
#include <hawk/inspect.hpp>
#include <hawk/jit.hpp>
#include <hawk/tensorcore.hpp>
#include <hawk/tune.hpp>
#include <iostream>

namespace {

void use_hawk() {
  const hawk::Context context({.settings = {{"autotune_log_level", "warning"}}});
  const hawk::Request request{
      .sources = {{"k.cpp", "#include \"base.h\"\nextern \"C\" void k(int* x) { *x = BASE + N; }"}},
      .headers = {{"base.h", "#define BASE 40"}},
      .settings = {{"defines", {"N=2"}}}};
  const hawk::Result result = context.build(request);
  const hawk::Entry& entry = result.artifacts.at(0).entries.at("host");
  std::cout << entry.hit << entry.origin << entry.plugin << entry.kernels.at(0).symbol << '\n';
  std::cout << hawk::Batch(context, {request}).result(0).artifacts.at(0).entries.at("host").hit;

  hawk::bundle::write(result, "bundle");
  std::vector<int> out = {0};
  hawk::load(hawk::bundle::read("bundle"))["k"](out);
  std::cout << out[0] << '\n';

  hawk::Request tunable = request;
  tunable.settings["tunables"] = {"UNUSED=7"};
  const hawk::Tuned tuned = hawk::tune(context, tunable, {.arguments = {out}});
  std::cout << tuned.origin << tuned.trials.size() << '\n';

  const hawk::Jit twice(
      context,
      {.sources = {{"twice.cpp",
                    "#include <hawk/kernel.hpp>\n"
                    "HAWK_KERNEL(twice, float x, hawk::Mutable<float> y) { y = 2 * x; }"}}});
  std::vector<float> x = {21}, y = {0};
  twice(x, y);
  std::cout << y[0] << hawk::tensorcore::find_profile("h100").name << '\n';

  try {
    context.build({.sources = {{"missing.cpp"}}});
  } catch (const hawk::BuildError& error) {
    std::cout << to_string(error.kind()) << error.failures().size() << '\n';
  }
}

}  // namespace

int main() {
  try {
    use_hawk();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
