#include "modules/remote/object_store.hpp"

#include <numeric>

#include "modules/remote/aws.hpp"

namespace hawk::remote {
namespace {

using namespace std::chrono_literals;

constexpr int most_sends = 3;

// AWS answers 409 to the loser of a race, and 404 if the object has gone.
bool is_conflict(const HttpResponse& response) {
  return response.status == 412 || response.status == 409 || response.status == 404;
}

bool is_redirect(const HttpResponse& response) {
  return response.status / 100 == 3 && !response.header("location").empty();
}

// The rest of S3's message can quote the request, and so its token.
std::string error_code(const HttpResponse& response) {
  const auto start = response.body.find("<Code>");
  if (response.is_success() || start == std::string::npos) return "";
  const auto code = std::string_view(response.body).substr(start + 6, 40);
  return {code.begin(),
          std::ranges::find_if_not(code, [](unsigned char c) { return std::isalnum(c); })};
}

}  // namespace

ObjectStore::ObjectStore(Options options, LiveCounters& counters)
    : options_(std::move(options)),
      base_((is_s3() ? bucket_url(options_) : options_.address.place) + options_.address.prefix),
      client_(options_, counters) {}

HttpRequest ObjectStore::request(const char* method, const std::string& object, Strings headers,
                                 std::string_view body) const {
  return {method, base_ + object, std::move(headers), body};
}

// The credentials go only to the server that the user has named.
HttpRequest ObjectStore::with_credentials(HttpRequest request) const {
  const Address& address = options_.address;
  if (origin_of(request.url) != origin_of(base_)) return request;
  if (is_s3()) {
    sign_for_s3(request, options_);
  } else if (!address.user.empty()) {
    request.user = address.user;
    request.password = address.password;
  } else if (!address.password.empty()) {
    request.headers.push_back("Authorization: Bearer " + address.password);
  }
  return request;
}

// Another server may hand out an object, which is checked like any other. It is sent none.
void ObjectStore::follow(HttpRequest& request, const HttpResponse& response) const {
  auto url = response.header("location");
  if (url.starts_with('/')) url = origin_of(request.url) + url;
  const bool is_as_safe = url.starts_with("https://") ||
                          (url.starts_with("http://") && request.url.starts_with("http://"));
  if (!is_as_safe || (request.method == "PUT" && origin_of(url) != origin_of(base_))) {
    throw Refusal("it redirects to " + printable(without_passwords(origin_of(url).substr(0, 100))) +
                  "; if that is right, name it in cache.remote");
  }
  request.url = std::move(url);
}

std::vector<HttpResponse> ObjectStore::send(std::vector<HttpRequest> requests) {
  std::vector<HttpResponse> responses(requests.size());
  std::vector<std::size_t> open(requests.size());
  std::iota(open.begin(), open.end(), 0);
  for (int attempt = 1; attempt <= most_sends && !open.empty(); ++attempt) {
    std::vector<HttpRequest> batch;
    for (const auto index : open) batch.push_back(with_credentials(requests[index]));
    auto answers = client_.send(batch);
    std::vector<std::size_t> again;
    bool is_overloaded = false;
    for (std::size_t i = 0; i < open.size(); ++i) {
      const HttpResponse& response = responses[open[i]] = std::move(answers[i]);
      // S3 gives these now and then in the course of normal work.
      const bool is_passing =
          response.status == 429 || response.status == 500 || response.status == 503;
      const bool is_moved = is_redirect(response) && !is_s3();
      if (is_moved) follow(requests[open[i]], response);
      if (is_passing || is_moved) again.push_back(open[i]);
      is_overloaded |= is_passing;
    }
    open = std::move(again);
    if (is_overloaded && attempt < most_sends) std::this_thread::sleep_for(100ms * attempt);
  }
  return responses;
}

void ObjectStore::refuse(const HttpResponse& response) const {
  const auto code = error_code(response), region = response.header("x-amz-bucket-region");
  auto text = "it answered " + std::to_string(response.status) + (code.empty() ? "" : " " + code);
  if (is_s3() && !region.empty() && region != options_.region) {
    text += "; set AWS_REGION to " + printable(region.substr(0, 40));
  } else if (is_s3() && options_.address.user.empty() && response.status == 403) {
    text += "; hawk has found no AWS_ACCESS_KEY_ID and no credentials file";
  } else if (code == "AccessDenied") {
    text += "; hawk needs s3:GetObject, s3:PutObject and s3:ListBucket";
  }
  throw Refusal(text);
}

std::vector<HttpResponse> ObjectStore::read(const Strings& objects) {
  std::vector<HttpRequest> requests;
  for (const auto& object : objects)
    requests.push_back(request("GET", object, {"Cache-Control: no-cache"}));
  auto responses = send(std::move(requests));
  for (const HttpResponse& response : responses) {
    const bool is_missing = response.status == 404 && error_code(response) != "NoSuchBucket";
    if (!response.is_success() && !is_missing) refuse(response);
  }
  return responses;
}

bool ObjectStore::write(const std::string& object, const std::string& body,
                        const Strings& condition) {
  const auto response = send({request("PUT", object, condition, body)}).front();
  if (response.is_success()) return true;
  // Some servers answer 501 to a condition that they do not know.
  if (!condition.empty() && (is_conflict(response) || response.status == 501)) return false;
  refuse(response);
}

}  // namespace hawk::remote
