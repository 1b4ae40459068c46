#include "util/environment.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>

#include "util/per_thread.hpp"

namespace hawk {

namespace {

struct Snapshots {
  std::shared_ptr<const Environment> pinned, last;
};

bool is_same(std::string_view block) {
  for (char** item = environ; item && *item; ++item) {
    const std::string_view text(*item, std::strlen(*item) + 1);
    if (!block.starts_with(text)) return false;
    block.remove_prefix(text.size());
  }
  return block.empty();
}

std::shared_ptr<Environment> read_environment(std::string_view cwd) {
  auto made = std::make_shared<Environment>();
  made->cwd = cwd;
  for (char** item = environ; item && *item; ++item) made->block.append(*item).append(1, '\0');
  for (std::string_view rest = made->block; !rest.empty();) {
    const std::string_view text(rest.begin(), rest.begin() + rest.find('\0'));
    rest.remove_prefix(text.size() + 1);
    const auto equals = text.find('=');
    if (equals != text.npos)
      made->variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  Sha256 settings;
  for (const auto& [name, value] : made->variables) {
    if (name.starts_with("HAWK_")) settings.add_field(name).add_field(value);
  }
  made->settings_digest = settings.add(cwd).finish();
  return made;
}

}  // namespace

void Environment::pin(std::shared_ptr<const Environment> environment) {
  per_thread<Snapshots>().pinned = std::move(environment);
}

const std::shared_ptr<const Environment>& Environment::current() {
  auto& [pinned, last] = per_thread<Snapshots>();
  if (pinned) return pinned;
  std::array<char, PATH_MAX> buffer;
  // With the working directory deleted, absolute paths still work and relative ones find nothing.
  const char* cwd = ::getcwd(buffer.data(), buffer.size()) ? buffer.data() : "/proc/self/cwd";
  if (!last || last->cwd != cwd || !is_same(last->block)) last = read_environment(cwd);
  return last;
}

std::optional<std::string_view> Environment::find(std::string_view name) const {
  const auto found = variables.find(name);
  return found == variables.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace hawk
