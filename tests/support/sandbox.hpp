#pragma once

#include <doctest/doctest.h>

#include <map>
#include <optional>
#include <string>

#include "hawk/context.hpp"
#include "util/text.hpp"

namespace hawk::test {

/// A temporary folder, and changes to the environment, that last as long as a test.
class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  std::string path(const std::string& name) const { return dir_ + "/" + name; }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& text, unsigned mode = 0666) const;
  void set_variable(const std::string& name, const std::optional<std::string>& value);
  /// A context whose cache is in the sandbox.
  Context context(Settings settings = {}) const;

 private:
  std::string dir_;
  std::map<std::string, std::optional<std::string>> saved_;
};

/// The only entry of a result.
Entry only_entry(const Result& result);

/// What an action throws. The test fails if it throws nothing.
template <class Action>
Error error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  FAIL("no error was thrown");
  return {ErrorKind::check, ""};
}

}  // namespace hawk::test

#define CHECK_HOLDS(text, part) CHECK_MESSAGE(hawk::holds(text, part), std::string(text))
