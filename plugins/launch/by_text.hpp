// Caches a compile of gcc or clang by its preprocessed text.
//
// The text alone is not enough. It has lost the columns of its tokens, which debug information and
// sanitizers record, and the comments, which messages quote. So the key also has each of the user's
// files without its trailing comments, and those files count in full for a compile that printed
// something. Nor does the text show what a macro in a #pragma stands for, so a define is left out
// only if no file names it. The compiler is always run on the source itself, and never on the text.
#pragma once

#include "plugins/launch/launch.hpp"

namespace hawk::plugin {

struct TextCompile {
  Strings compile;
  Strings preprocess;  ///< It lacks only its output file.
  std::string source;
  std::string name;   ///< Tells its files in the steps' folder from those of other compiles.
  Strings key;        ///< What stands for `compile`. It leaves out the `defines`.
  Strings defines;    ///< Each is like -DNAME=VALUE or -UNAME.
  Strings covered{};  ///< The files in the steps' folder that the key stands for.
  bool has_debug_info = false;
  /// If true, the compile starts without waiting for the text, and is stopped if the cache has it.
  bool starts_early = false;
  /// A further word for the key of a result that `depends_on_word`.
  std::string word{};
  std::function<bool()> depends_on_word{};
  /// Optional. From the defines that the headers name, it may give a quicker command that does the
  /// same. If that fails or prints anything, it is rejected, and `compile` is run after all.
  std::function<Strings(const Strings& defines_of_headers, const std::function<void()>& stop_early)>
      quicker{};
  std::function<void()> reject_quicker{};
};

const hawk_step& compile_by_text(const Launch& launch, const TextCompile& job,
                                 const IsUnwanted& is_unwanted = {});

}  // namespace hawk::plugin
