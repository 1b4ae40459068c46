// A built plugin relies on these numbers. Add to them; never change one.
#include <doctest/doctest.h>

#include <vector>

#include "hawk/plugin.h"

namespace {

using Numbers = std::vector<std::size_t>;

// The fields must be pointers or sizes, one after another from `start`.
bool are_words_from(std::size_t start, const Numbers& offsets) {
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    if (offsets[i] != start + (8 * i)) return false;
  }
  return true;
}

}  // namespace

#define AT(field) offsetof(T, field)

TEST_CASE("the offsets of hawk_plugin are pinned") {
  using T = hawk_plugin;
  CHECK(Numbers{AT(size), AT(abi_major), AT(abi_minor), AT(name), AT(version), AT(target),
                AT(priority), AT(flags)} == Numbers{0, 8, 12, 16, 24, 32, 40, 44});
  CHECK(are_words_from(
      48, {AT(extensions), AT(outputs), AT(settings), AT(environment), AT(fallback_arch),
           AT(sample), AT(find_toolchain), AT(parse_archs), AT(probe), AT(plan), AT(compile),
           AT(pack), AT(link), AT(prebuilt_extensions), AT(read_flags)}));
}

TEST_CASE("the offsets of hawk_call are pinned") {
  using T = hawk_call;
  CHECK(are_words_from(
      0, {AT(size),       AT(toolchain), AT(setting),       AT(variable),    AT(find_program),
          AT(work_dir),   AT(run),       AT(depend),        AT(uncacheable), AT(log),
          AT(warn),       AT(fail),      AT(set_toolchain), AT(add_arch),    AT(add_unit),
          AT(add_detail), AT(add_blob),  AT(add_kernel),    AT(prepare),     AT(add_link),
          AT(rank_last)}));
}

TEST_CASE("the offsets of the declarations are pinned") {
  {
    using T = hawk_setting;
    CHECK(Numbers{AT(size), AT(name), AT(type), AT(effect), AT(default_value), AT(help),
                  AT(choices)} == Numbers{0, 8, 16, 20, 24, 32, 40});
  }
  using T = hawk_output;
  CHECK(are_words_from(0, {AT(size), AT(emit), AT(extension), AT(flags)}));
}

#define CHECK_WORDS(Struct, ...)             \
  {                                          \
    using T = Struct;                        \
    CHECK(are_words_from(0, {__VA_ARGS__})); \
  }

TEST_CASE("the offsets of the arguments are pinned") {
  CHECK_WORDS(hawk_toolchain, AT(size), AT(version), AT(archs), AT(files), AT(roots), AT(notes));
  CHECK_WORDS(hawk_request, AT(size), AT(emit), AT(sources), AT(archs), AT(arch_origin),
              AT(prebuilt));
  CHECK_WORDS(hawk_unit, AT(size), AT(kind), AT(archs), AT(source), AT(include_dirs),
              AT(project_dir));
  CHECK_WORDS(hawk_blob, AT(size), AT(name), AT(data), AT(length));
  CHECK_WORDS(hawk_join, AT(size), AT(emit), AT(images), AT(blobs), AT(files), AT(project_dir));
  CHECK_WORDS(hawk_kernel, AT(size), AT(name), AT(symbol), AT(arch), AT(registers),
              AT(shared_bytes), AT(spill_bytes));
  CHECK_WORDS(hawk_preparation, AT(size), AT(key), AT(file), AT(make), AT(data), AT(why_not));
  CHECK_WORDS(hawk_flags, AT(size), AT(words), AT(read_file), AT(imply), AT(movable_path),
              AT(keep));
  CHECK_WORDS(hawk_reading, AT(size), AT(pass_through), AT(argv), AT(key), AT(sources), AT(output),
              AT(uses), AT(movable_folders));
  CHECK_WORDS(hawk_launch, AT(size), AT(argv), AT(cwd), AT(relative_path), AT(set_reading),
              AT(folder), AT(run), AT(find), AT(restore), AT(store), AT(print), AT(prepare),
              AT(free_folders));
  CHECK_WORDS(hawk_command, AT(size), AT(argv), AT(environment), AT(flags));
}

TEST_CASE("the constants are pinned") {
  CHECK(HAWK_ABI_MAJOR == 1);
  CHECK(Numbers{HAWK_TYPE_TEXT, HAWK_TYPE_BOOL, HAWK_TYPE_INTEGER, HAWK_TYPE_PATH,
                HAWK_TYPE_PROGRAM, HAWK_TYPE_LIST,
                HAWK_TYPE_CHOICE} == Numbers{0, 1, 2, 3, 4, 5, 6});
  CHECK(Numbers{HAWK_EFFECT_NONE, HAWK_EFFECT_COMPILE, HAWK_EFFECT_LINK} == Numbers{0, 1, 2});
  CHECK(Numbers{HAWK_ARCHS_NAMED, HAWK_ARCHS_PROBED, HAWK_ARCHS_DEFAULT} == Numbers{0, 1, 2});
  CHECK(Numbers{HAWK_FAIL_COMPILE, HAWK_FAIL_SETTING, HAWK_FAIL_INPUT, HAWK_FAIL_TOOLCHAIN} ==
        Numbers{0, 1, 2, 3});
  CHECK(Numbers{HAWK_RUN_REMEMBER, HAWK_RUN_ABOUT_MACHINE, HAWK_RUN_IGNORE_STATUS,
                HAWK_RUN_IN_STEPS, HAWK_RUN_QUESTION} == Numbers{1, 2, 4, 8, 16});
  CHECK(Numbers{HAWK_OUTPUT_LINKED, HAWK_OUTPUT_LINKABLE} == Numbers{1, 2});
  CHECK(Numbers{HAWK_PLUGIN_ACCEPTS_OPT_LEVEL, HAWK_PLUGIN_NAMES_ITS_INPUTS,
                HAWK_PLUGIN_TAKES_ANY_HEADER_NAME} == Numbers{1, 2, 4});
}
