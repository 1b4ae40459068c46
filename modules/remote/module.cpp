// The remote cache's settings.
#include "hawk/ext.hpp"
#include "modules/remote/tier.hpp"

namespace hawk::remote {
namespace {

Strings read_url(std::string_view text) {
  if (trim(text).empty()) return {};
  parse_address(trim(text));
  return {std::string(trim(text))};
}

std::vector<SettingSpec> remote_settings() {
  using enum SettingType;
  constexpr auto none = Effect::none;
  return {
      {.name = "cache.remote",
       .help = "A second cache that machines share: redis://HOST, rediss://HOST, unix:///SOCKET, "
               "s3://BUCKET/PREFIX, https://HOST/PATH or file:///FOLDER.",
       .split = read_url,
       .redact = [](std::string_view url) { return parse_address(url).shown; }},
      {"cache.remote_mode",
       choice,
       none,
       "on",
       "Whether the remote cache is read and written.",
       {"on", "read-only", "off"}},
      {"cache.remote_key_file", path, none, "",
       "A secret that signs remote entries and archives. With it, no others are used."},
      {"cache.remote_password_file", path, none, "",
       "A file with the remote's password or token, in place of the URL's."},
      {"cache.remote_ca_file", path, none, "",
       "The certificates that the remote's must be signed by. By default the system's."},
      {"cache.remote_timeout", seconds, none, "1",
       "How long the remote cache may keep silent. Unless it is set, HTTP, S3 and TLS get 5. After "
       "a fault the remote is left alone 60 times as long."},
      {"cache.remote_max_size", size, none, "20GiB",
       "A file:// remote is pruned to about this size."},
  };
}

}  // namespace

extern constexpr Module module{.settings = remote_settings,
                               .warnings = "remote-rejected remote-unavailable",
                               .open_tier = open_tier};

}  // namespace hawk::remote
