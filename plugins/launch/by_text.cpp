#include "plugins/launch/by_text.hpp"

#include <cstring>
#include <map>
#include <set>

#include "plugins/launch/early_step.hpp"
#include "plugins/launch/preprocessed.hpp"
#include "util/sha256.hpp"

namespace hawk::plugin {
namespace {

struct Text {
  Strings key;
  Strings users_files;  // The key stands for these, unless their comments count.
  Strings defines_of_headers{};
};

// Returns each header that the text came from, and whether the key can stand for it.
std::map<std::string, bool> headers_in(std::string_view text) {
  std::map<std::string, bool> files;
  for (const LineMarker& marker : line_markers(text)) {
    if (!marker.names_file() || !marker.flags.starts_with(" 1")) continue;
    // A name that is escaped cannot be opened as it is.
    expect(!holds(marker.file, "\\"));
    files.emplace(marker.file, !marker.is_system());
  }
  return files;
}

// Keeps track of which defines have been named anywhere.
class Defines {
 public:
  explicit Defines(const Strings& words) : words_(words) {
    for (const auto& word : words) unnamed_.insert(macro_of(word));
    for (const auto& word : words) note(std::string_view(word).substr(2 + macro_of(word).size()));
  }

  bool has_unnamed() const { return !unnamed_.empty(); }
  void note(std::string_view text) {
    std::erase_if(unnamed_, [&](const std::string& name) {
      return ::memmem(text.data(), text.size(), name.data(), name.size()) != nullptr;
    });
  }
  Strings named() const {
    Strings kept = words_;
    std::erase_if(kept, [&](const std::string& word) { return unnamed_.contains(macro_of(word)); });
    return kept;
  }

 private:
  static std::string macro_of(const std::string& word) {
    return word.substr(2, word.find_first_of("=( ") - 2);
  }

  const Strings& words_;
  std::set<std::string> unnamed_;
};

std::optional<Text> preprocess(const Launch& launch, const TextCompile& job,
                               const IsUnwanted& is_unwanted) {
  const auto file = launch.file(job.name + ".ii");
  Strings argv = job.preprocess;
  const hawk_step& step = launch.run(argv += {"-o", file}, {}, is_unwanted);
  if (step.status != 0) return std::nullopt;
  const auto text = read_step_file(file);
  if (is_free_of_folder(text, job.source)) launch.free_folders();
  Text made{job.key, {}};
  Defines defines(job.defines);
  Sha256 layout;
  const auto read = [&](const std::string& path, bool is_users) {
    if ((!is_users && !defines.has_unnamed()) || !status_of(launch.path(path))) return;
    const auto content = read_step_file(launch.path(path));
    defines.note(content);
    if (!is_users) return;
    made.users_files.push_back(path);
    layout.add_field(path).add_field(without_trailing_comments(content));
  };
  for (const auto& [path, is_users] : headers_in(text)) {
    if (path != job.source) read(path, is_users);
  }
  made.defines_of_headers = defines.named();
  read(job.source, true);
  made.key += defines.named();
  made.key += {hex(sha256(text)), hex(layout.finish()), step.out, step.err};
  // Clang's debug information holds a checksum of each file, and an assembler may read any of them.
  const bool is_clang = holds(text.substr(0, 1000), "\"<command line>\"");
  if ((is_clang && job.has_debug_info) || holds(text, ".incbin") || holds(text, ".include")) {
    made.users_files.clear();
  }
  return made;
}

}  // namespace

const hawk_step& compile_by_text(const Launch& launch, const TextCompile& job,
                                 const IsUnwanted& is_unwanted) {
  std::optional<EarlyStep> early;
  if (job.starts_early) early.emplace(launch, job.compile, Strings(), is_unwanted);
  const auto text = preprocess(launch, job, is_unwanted);
  Strings longer_key;
  if (text) {
    (longer_key = text->key).push_back(job.word);
    const hawk_step* found = launch.find(text->key);
    if (!found && job.depends_on_word) found = launch.find(longer_key);
    if (found) {
      early.reset();
      return launch.restore(found);
    }
  }
  const hawk_step* ran = nullptr;
  const auto quicker = text && job.quicker
                           ? job.quicker(text->defines_of_headers, [&] { early.reset(); })
                           : Strings();
  if (!quicker.empty()) {
    early.reset();
    ran = &launch.run(quicker, {}, is_unwanted);
    if (ran->status != 0 || !is_silent(*ran)) {
      job.reject_quicker();
      ran = nullptr;
    }
  }
  if (!ran) ran = early ? &early->wait() : &launch.run(job.compile, {}, is_unwanted);
  const hawk_step& step = *ran;
  if (!text || step.status != 0) return step;
  Strings covered = job.covered;
  if (is_silent(step)) covered += text->users_files;
  launch.store(step, job.depends_on_word && job.depends_on_word() ? longer_key : text->key,
               covered);
  return step;
}

}  // namespace hawk::plugin
