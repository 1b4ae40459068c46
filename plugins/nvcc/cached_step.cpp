#include "plugins/nvcc/cached_step.hpp"

#include <unistd.h>

#include "plugins/common/flags.hpp"
#include "util/sha256.hpp"

namespace hawk::plugin::nvcc {
namespace {

constexpr std::string_view role_prefix = "hawk-step-";

// From "k.compute_90.cudafe1.stub.c", it gives ".cudafe1.stub.c".
std::string kind_of_file(const std::string& name, const std::string& stem) {
  expect(name.starts_with(stem + "."));
  std::string kind;
  for (const auto& part : split(name.substr(stem.size()), ".")) {
    if (!starts_as_listed(part, "compute_ sm_")) kind += "." + part;
  }
  return kind;
}

// An id starts with a checksum of the source's path and the length of its name: "00185d55_4_k_cu".
bool holds_module_id(std::string_view text) {
  constexpr std::size_t digits = 8;
  for (auto at = text.find('_', digits); at < text.size() - 1; at = text.find('_', at + 1)) {
    const bool follows_checksum =
        text.substr(at - digits, digits).find_first_not_of("0123456789abcdef") == text.npos;
    if (follows_checksum && std::isdigit(static_cast<unsigned char>(text[at + 1]))) return true;
  }
  return false;
}

}  // namespace

CachedStep::CachedStep(const Launch& launch, const Recipe& recipe, const DryStep& step,
                       const std::string& role)
    : launch_(launch), recipe_(recipe), step_(step), text_(step.text) {
  if (role.empty()) {
    for (const auto& name : step.reads) names_[name] = name;
    return;
  }
  const auto rename = [&](const std::string& name, const std::string& start) {
    const auto& own = names_[name] =
        std::string(role_prefix) + role + kind_of_file(name, recipe.stem);
    text_ = replace_all(text_, start + name + "\"", start + own + "\"");
  };
  for (const auto& name : step.writes) rename(name, launch.folder() + "/");
  for (const auto& name : step.reads) {
    rename(name, launch.folder() + "/");
    expect(::symlink(name.c_str(), path_of(name).c_str()) == 0);
  }
  // cudafe++ only writes the stub's name into its output.
  for (const auto& name : step.writes) {
    if (name.ends_with(".cudafe1.cpp")) rename(name.substr(0, name.rfind('.')) + ".stub.c", "\"");
  }
}

const hawk_step* CachedStep::find() {
  key_ = recipe_.key;
  key_.push_back(text_);
  for (const auto& name : step_.reads) key_.push_back(hex(sha256(read_step_file(path_of(name)))));
  if (!may_ignore_id_) return launch_.find(key_);
  key_without_id_ = key_;
  auto& text = key_without_id_[recipe_.key.size()];
  for (const auto& path : values_of(split(text_, " "), "orig_src_path_name")) {
    for (const auto* flag : {"--orig_src_path_name ", "--orig_src_path_name="}) {
      text = replace_all(text, flag + path + " ", "");
    }
  }
  const hawk_step* found = launch_.find(key_without_id_);
  return found ? found : launch_.find(key_);
}

bool CachedStep::is_free_of_id() const {
  const auto id_file = recipe_.stem + ".module_id";
  const auto outputs = values_of(split_words(text_).value_or(Strings()), "o");
  if (!may_ignore_id_ || !contains(step_.writes, id_file) || outputs.size() != 1 ||
      !outputs.front().ends_with(".ptx") || holds(text_, "--device-c") || holds(text_, "lto")) {
    return false;
  }
  const auto ptx = read_step_file(launch_.path(outputs.front()));
  return !holds_module_id(ptx) && !holds(ptx, ".file");
}

const hawk_step& CachedStep::restore(const hawk_step* found) const {
  launch_.restore(found);
  give_back_names();
  return *found;
}

const hawk_step& CachedStep::run(const IsUnwanted& is_unwanted) const {
  return adopt(&launch_.run(in_shell(text_), recipe_.environment, is_unwanted));
}

const hawk_step& CachedStep::adopt(const hawk_step* equal_run) const {
  if (equal_run->status != 0) return *equal_run;
  Strings covered;
  for (const auto& name : step_.reads) covered += {path_of(name), launch_.file(name)};
  launch_.store(*equal_run, is_free_of_id() ? key_without_id_ : key_, covered);
  give_back_names();
  return *equal_run;
}

void CachedStep::give_back_names() const {
  for (const auto& name : step_.writes) {
    if (!names_.contains(name) || !status_of(path_of(name))) continue;
    auto bytes = read_step_file(path_of(name));
    if (holds(bytes, role_prefix)) {
      // Only in text can a name of another length take its place.
      expect(bytes.find('\0') == std::string::npos);
      // In reverse, so that a name goes before any that it starts with.
      for (auto each = names_.rbegin(); each != names_.rend(); ++each) {
        bytes = replace_all(std::move(bytes), each->second, each->first);
      }
    }
    write_file(launch_.file(name), bytes);
  }
}

}  // namespace hawk::plugin::nvcc
