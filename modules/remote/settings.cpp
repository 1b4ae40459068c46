// The remote cache's settings.
#include "modules/remote/tier.hpp"
#include "plugin/module.hpp"

namespace hawk::remote {
namespace {

Strings read_url(std::string_view text) {
  if (trim(text).empty()) return {};
  parse_address(trim(text));
  return {std::string(trim(text))};
}

std::vector<Row> remote_rows() {
  using enum SettingType;
  constexpr auto none = Effect::none;
  return {
      {.name = "cache.remote",
       .help = "A second cache that machines share: redis://:PASSWORD@HOST:PORT/DB, "
               "unix:///SOCKET or file:///FOLDER.",
       .split = read_url,
       .censor = [](std::string_view url) { return parse_address(url).shown; }},
      {"cache.remote_mode",
       choice,
       none,
       "on",
       "Whether the remote cache is read and written.",
       {"on", "read-only", "off"}},
      {"cache.remote_key_file", path, none, "",
       "A secret that signs remote entries and archives. With it, no others are used."},
      {"cache.remote_timeout", seconds, none, "1",
       "How long the remote cache may keep silent. After a fault it is left alone 60 times as "
       "long."},
      {"cache.remote_max_size", size, none, "20GiB",
       "A file:// remote is pruned to about this size."},
  };
}

[[gnu::constructor(105)]] void add_remote_module() {
  modules().push_back({.rows = remote_rows, .open_tier = open_tier});
}

}  // namespace
}  // namespace hawk::remote
