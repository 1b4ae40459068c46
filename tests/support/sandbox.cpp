#include "tests/support/sandbox.hpp"

#include <unistd.h>

#include <cstdlib>

#include "util/files.hpp"

namespace hawk::test {
namespace {

void put_variable(const std::string& name, const std::optional<std::string>& value) {
  value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str());
}

}  // namespace

Sandbox::Sandbox() : dir_(std::filesystem::temp_directory_path() / "hawk-test-XXXXXX") {
  if (!::mkdtemp(dir_.data())) throw Error(ErrorKind::input, "cannot make " + dir_);
  dir_ = real_path(dir_);
  for (const auto& variable : to_strings(environ)) {
    if (variable.starts_with("HAWK_")) set_variable(variable.substr(0, variable.find('=')), {});
  }
}

Sandbox::~Sandbox() {
  for (const auto& [name, value] : saved_) put_variable(name, value);
  remove_tree(dir_);
}

std::string Sandbox::write(const std::string& name, const std::string& text, unsigned mode) const {
  make_folders(parent_of(path(name)));
  write_file(path(name), text, mode);
  return path(name);
}

void Sandbox::set_variable(const std::string& name, const std::optional<std::string>& value) {
  const char* before = std::getenv(name.c_str());
  saved_.emplace(name, before ? std::optional<std::string>(before) : std::nullopt);
  put_variable(name, value);
}

Context Sandbox::context(Settings settings) const {
  settings.emplace("cache.dir", path("cache"));
  return Context({.settings = std::move(settings)});
}

Entry only_entry(const Result& result) {
  REQUIRE(result.artifacts.size() == 1);
  REQUIRE(result.artifacts.front().entries.size() == 1);
  return result.artifacts.front().entries.begin()->second;
}

}  // namespace hawk::test
