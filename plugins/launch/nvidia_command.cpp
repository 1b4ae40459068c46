#include "plugins/launch/nvidia_command.hpp"

#include <algorithm>

namespace hawk::plugin {
namespace {

// Each item is a long name and a short one, or a name that is both.
constexpr std::string_view plain_with_value =
    "output-file:o pre-include:include library:l define-macro:D undefine-macro:U include-path:I "
    "system-include:isystem library-path:L compiler-bindir:ccbin cudart cudadevrt optimize:O "
    "Ofast-compile:Ofc dopt ftemplate-backtrace-limit ftemplate-depth x std machine:m "
    "compiler-options:Xcompiler linker-options:Xlinker ptxas-options:Xptxas nvlink-options:Xnvlink "
    "fatbin-options:Xfatbin Xcudafe Xcicc static-global-template-stub threads:t "
    "device-entity-has-hidden-visibility dependency-output:MF dependency-target-name:MT "
    "gpu-architecture:arch gpu-code:code generate-code:gencode relocatable-device-code:rdc "
    "maxrregcount ftz prec-div prec-sqrt fmad default-stream Werror diag-error diag-suppress "
    "diag-warn brief-diagnostics:brief-diag jump-table-density:jtd device-stack-protector "
    "compress-mode frandom-seed";
constexpr std::string_view plain_alone =
    "compile:c device-c:dc device-w:dw cubin fatbin ptx link shared debug:g device-debug:G m64 "
    "generate-line-info:lineinfo generate-dependencies-with-compile:MD "
    "generate-nonsystem-dependencies-with-compile:MMD generate-dependency-targets:MP "
    "allow-unsupported-compiler no-exceptions:noeh expt-relaxed-constexpr extended-lambda "
    "expt-extended-lambda forward-unknown-to-host-compiler forward-unknown-to-host-linker "
    "forward-unknown-opts use_fast_math extra-device-vectorization disable-warnings:w restrict "
    "Wreorder Wdefault-stream-launch Wmissing-launch-bounds Wext-lambda-captures-this "
    "Wno-deprecated-declarations Wno-deprecated-gpu-targets resource-usage:res-usage no-compress "
    "display-error-number:err-no no-display-error-number:no-err-no";
constexpr std::string_view others_with_value =
    "options-file:optf output-directory:odir archiver-binary:arbin libdevice-directory:ldir "
    "target-directory:target-dir optimization-info:opt-info archive-options:Xarchive split-compile "
    "split-compile-extended fdevice-time-trace keep-dir time run-args entries:e "
    "host-linker-script:hls sanitize";
constexpr std::string_view others_alone =
    "preprocess:E generate-dependencies:M generate-nonsystem-dependencies:MM run dryrun verbose:v "
    "keep save-temps clean-targets:clean help:h version:V list-gpu-code:code-ls "
    "list-gpu-arch:arch-ls fdevice-syntax-only dlink-time-opt:dlto device-link:dlink lib lto ltoir "
    "optix-ir objdir-as-tempdir:objtemp";
constexpr int most_options_files = 100;

// Returns the flag's short name, or "" if it is not in the list.
std::string find_flag(std::string_view flag, std::string_view list) {
  const bool is_long = flag.starts_with("--");
  flag.remove_prefix(is_long ? 2 : 1);
  while (!list.empty()) {
    const auto item = list.substr(0, list.find(' '));
    const auto colon = item.find(':');
    const auto short_name = item.substr(colon + 1);
    if (flag == (is_long ? item.substr(0, colon) : short_name))
      return "-" + std::string(short_name);
    list.remove_prefix(std::min(item.size() + 1, list.size()));
  }
  return {};
}

std::string find_flag(std::string_view flag, std::string_view plain, std::string_view others) {
  const auto name = find_flag(flag, plain);
  return name.empty() ? find_flag(flag, others) : name;
}

// Takes the option that starts at `at`.
Option take_option(const Strings& words, std::size_t& at) {
  const std::string& word = words[at++];
  if (!word.starts_with('-') || word == "-") return {"", word, {word}};
  if (auto name = find_flag(word, plain_alone, others_alone); !name.empty())
    return {name, "", {word}};
  const auto equals = word.find('=');
  auto name = find_flag(word.substr(0, equals), plain_with_value, others_with_value);
  if (!name.empty() && equals != word.npos) return {name, word.substr(equals + 1), {word}};
  // -Werror with no kind is the host compiler's.
  const bool has_value = at < words.size() && (name != "-Werror" || !words[at].starts_with('-'));
  if (!name.empty() && has_value) {
    const std::string& value = words[at++];
    return {name, value, {word, value}};
  }
  const bool is_threads =
      word.starts_with("-t") && word.find_first_not_of("0123456789", 2) == word.npos;
  if (is_threads || starts_as_listed(word, "-I -D -U -L -l -O"))
    return {word.substr(0, 2), word.substr(2), {word}};
  return {word, "", {word}};
}

void add_options(const Strings& words, const WordReader& read, CommandLine& command,
                 int& files_left) {
  for (std::size_t at = 0; at < words.size();) {
    auto option = take_option(words, at);
    if (option.name != "-optf") {
      command.options.push_back(std::move(option));
      continue;
    }
    for (const auto& file : split(option.value, ",")) {
      expect(--files_left >= 0);
      add_options(read(file), read, command, files_left);
    }
  }
}

}  // namespace

CommandLine parse_nvidia_command(const Strings& argv, const WordReader& read) {
  CommandLine command{argv.front(), {}};
  int files_left = most_options_files;
  add_options({argv.begin() + 1, argv.end()}, read, command, files_left);
  return command;
}

bool is_nvccs_own(const std::string& name) {
  return is_plain_nvcc_flag(name) || !find_flag(name, others_alone, others_with_value).empty();
}

bool is_plain_nvcc_flag(const std::string& name) {
  return !find_flag(name, plain_alone, plain_with_value).empty();
}

}  // namespace hawk::plugin
