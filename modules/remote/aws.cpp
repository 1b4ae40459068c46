#include "modules/remote/aws.hpp"

#include <ctime>

namespace hawk::remote {
namespace {

using Profile = std::map<std::string, std::string>;

// Reads one section of AWS's file of credentials or of configuration.
Profile read_profile(const std::string& file, const std::string& section) {
  Profile profile;
  if (!status_of(file)) return profile;
  bool is_inside = false;
  for (const auto& raw : split(read_secret(file, "the AWS file"), "\r\n")) {
    const auto line = trim(raw);
    if (line.starts_with('[')) is_inside = trim(line.substr(1, line.find(']') - 1)) == section;
    const auto equals = line.find('=');
    if (!is_inside || equals == line.npos) continue;
    profile[lower(trim(line.substr(0, equals)))] = trim(line.substr(equals + 1));
  }
  return profile;
}

std::string time_stamp() {
  const auto now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", ::gmtime_r(&now, &parts));
  return text.data();
}

}  // namespace

void add_aws_settings(const Environment& environment, Options& options) {
  const auto first_of = [](const Strings& texts) {
    const auto found = std::ranges::find_if_not(texts, &std::string::empty);
    return found == texts.end() ? "" : *found;
  };
  const auto variable = [&](const char* name) {
    return std::string(trim(environment.find(name).value_or("")));
  };
  const auto name = first_of({variable("AWS_PROFILE"), "default"});
  const auto folder = variable("HOME") + "/.aws/";
  auto config = read_profile(first_of({variable("AWS_CONFIG_FILE"), folder + "config"}),
                             name == "default" ? name : "profile " + name);
  options.region = first_of(
      {variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"), config["region"], "us-east-1"});
  options.ca_file = first_of({options.ca_file, variable("AWS_CA_BUNDLE"), config["ca_bundle"]});
  options.endpoint = first_of(
      {variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"), config["endpoint_url"]});
  if (!options.endpoint.empty()) {
    const auto refusal = "AWS_ENDPOINT_URL is not like https://HOST:PORT";
    if (!options.endpoint.starts_with("http") || holds(options.endpoint, "@"))
      throw Error(ErrorKind::input, refusal);
    const Address server = parse_address(options.endpoint);
    options.endpoint = server.place + server.prefix;
  }

  Address& address = options.address;
  if (address.user.empty()) address.user = variable("AWS_ACCESS_KEY_ID");
  if (!address.password.empty()) return;
  if (!address.user.empty()) {
    address.password = variable("AWS_SECRET_ACCESS_KEY");
    options.session_token = variable("AWS_SESSION_TOKEN");
    return;
  }
  auto stored = read_profile(
      first_of({variable("AWS_SHARED_CREDENTIALS_FILE"), folder + "credentials"}), name);
  stored.merge(config);
  address.user = stored["aws_access_key_id"];
  address.password = stored["aws_secret_access_key"];
  options.session_token = stored["aws_session_token"];
}

std::string bucket_url(const Options& options) {
  const auto& bucket = options.address.place;
  if (!options.endpoint.empty()) return options.endpoint + bucket;
  const auto server = "s3." + options.region +
                      (options.region.starts_with("cn-") ? ".amazonaws.com.cn" : ".amazonaws.com");
  // AWS's certificate covers only a bucket's name that has no dots.
  return holds(bucket, ".") ? "https://" + server + "/" + bucket
                            : "https://" + bucket + "." + server;
}

void sign_for_s3(HttpRequest& request, const Options& options) {
  const Address& address = options.address;
  if (address.user.empty()) return;
  const auto origin = origin_of(request.url);
  const auto now = time_stamp(), payload = hex(sha256(request.body));
  std::map<std::string, std::string> signed_headers = {
      {"host", origin.substr(origin.find("://") + 3)},
      {"x-amz-content-sha256", payload},
      {"x-amz-date", now}};
  if (!options.session_token.empty())
    signed_headers["x-amz-security-token"] = options.session_token;
  Strings names, canonical = {request.method, request.url.substr(origin.size()), ""};
  for (const auto& [name, value] : signed_headers) {
    names.push_back(name);
    canonical.push_back(join({name, value}, ":"));
    request.headers.push_back(join({name, value}, ": "));
  }
  canonical.insert(canonical.end(), {"", join(names, ";"), payload});

  const Strings scope = {now.substr(0, 8), options.region, "s3", "aws4_request"};
  std::string key = "AWS4" + address.password;
  for (const auto& part : scope) key = hmac_sha256(key, part);
  const Strings summary = {"AWS4-HMAC-SHA256", now, join(scope, "/"),
                           hex(sha256(join(canonical, "\n")))};
  request.headers.push_back("Authorization: AWS4-HMAC-SHA256 Credential=" + address.user + "/" +
                            join(scope, "/") + ", SignedHeaders=" + join(names, ";") +
                            ", Signature=" + hex(hmac_sha256(key, join(summary, "\n"))));
}

}  // namespace hawk::remote
