#include "modules/remote/options.hpp"

#include "modules/remote/aws.hpp"
#include "util/limits.hpp"

namespace hawk::remote {

std::optional<Options> options_of(const ResolvedSettings& settings) {
  const auto &local = settings.text("cache.mode"), &mode = settings.text("cache.remote_mode");
  if (settings.text("cache.remote").empty() || local == "off" || mode == "off") return std::nullopt;
  Options options{
      parse_address(settings.text("cache.remote")),
      local == "on" && mode == "on",
      settings.text("cache.remote_key_file"),
      settings.text("cache.remote_password_file"),
      settings.text("cache.remote_ca_file"),
      std::min<Clock::duration>(settings.duration("cache.remote_timeout"), std::chrono::hours(24)),
      settings.bytes("cache.remote_max_size")};
  // Such servers are often far away, and a healthy one takes over a second now and then.
  const Address& address = options.address;
  const bool is_distant =
      address.has_tls || address.kind == Address::http || address.kind == Address::s3;
  if (is_distant && settings.at("cache.remote_timeout").from == Origin::built_in)
    options.timeout *= 5;
  return options;
}

void add_credentials(Options& options) {
  Address& address = options.address;
  if (!options.password_file.empty()) {
    address.password = read_secret(options.password_file, "cache.remote_password_file");
  }
  if (address.kind == Address::s3) add_aws_settings(*Environment::current(), options);
  // They go into headers, where a line break would begin another.
  for (const auto* text :
       {&address.user, &address.password, &options.session_token, &options.region}) {
    const bool is_for_header = address.kind == Address::http || address.kind == Address::s3;
    if (is_for_header && text->find_first_of("\r\n") != std::string::npos) {
      throw Error(ErrorKind::input, "its credentials hold a line break");
    }
  }
}

std::string read_secret(const std::string& file, std::string_view what) {
  const auto bytes = read_file(file, limits::key_file_bytes, what);
  return std::string(
      trim(std::string_view(bytes).substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0)));
}

}  // namespace hawk::remote
