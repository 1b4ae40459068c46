#pragma once

#include <algorithm>

#include "plugins/common/flags.hpp"
#include "plugins/common/layout.hpp"
#include "plugins/hipcc/toolchain.hpp"
#include "util/files.hpp"

namespace hawk::plugin::hipcc {

/// The variables that steer hipcc.
#define HAWK_HIP_VARIABLES                                                          \
  "HIPCC_COMPILE_FLAGS_APPEND", "HIPCC_LINK_FLAGS_APPEND", "ROCM_PATH", "HIP_PATH", \
      "HIP_CLANG_PATH", "HIP_LIB_PATH", "HSA_PATH", "DEVICE_LIB_PATH", "HIP_DEVICE_LIB_PATH"

// hipcc pastes its arguments into a shell command. So only plain words go on its command line, and
// all other text goes into a file that only clang reads.
class Command {
 public:
  Command(const Host& host, const Strings& archs, const std::string& driver)
      : host_(host), argv_{driver, "-" + host.text("opt_level"), "-fPIC"} {
    for (const auto& arch : archs) {
      argv_.push_back("--offload-arch=" + arch);
      if (holds(arch, "-generic")) add_unique(argv_, "-mcode-object-version=6");
    }
  }

  void add(const Strings& words) { argv_ += words; }
  // The words all go to the command line or all to the file, so that a flag stays with its value.
  void add_text(const Strings& words) {
    const auto is_plain = [](const auto& word) {
      return std::ranges::all_of(split(word, ","), is_shell_safe);
    };
    (is_bare_clang(argv_.front()) || std::ranges::all_of(words, is_plain) ? argv_ : in_file_) +=
        words;
  }
  Reply run(std::uint32_t flags = 0) {
    if (!in_file_.empty()) {
      write_response_file(host_, "clang.cfg", in_file_);
      argv_.insert(argv_.begin() + 1, {"--config", "./clang.cfg"});
    }
    return host_.run(argv_, amd_platform(), flags);
  }

 private:
  const Host& host_;
  Strings argv_, in_file_;
};

}  // namespace hawk::plugin::hipcc
