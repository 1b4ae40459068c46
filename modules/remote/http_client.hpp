#pragma once

#include <mutex>

#include "modules/remote/backend.hpp"

namespace hawk::remote {

struct HttpRequest {
  std::string method, url;
  Strings headers{};  ///< Each is "Name: value".
  std::string_view body{};
  std::string user{}, password{};  ///< For basic authentication, if there is a user.
};

struct HttpResponse {
  long status = 0;
  std::map<std::string, std::string> headers{};  ///< The names are in lower case.
  std::string body{};

  bool is_success() const { return status / 100 == 2; }
  /// It is empty if there is no such header.
  std::string header(const std::string& name) const;
  /// The time since the object was written, by the server's own clock. Empty if it does not say.
  std::optional<std::chrono::seconds> age() const;
};

/// A URL's scheme, host and port.
std::string origin_of(const std::string& url);

/// Keeps connections open for the length of a call. It follows no redirect, and is safe from
/// several threads.
class HttpClient {
 public:
  HttpClient(const Options& options, LiveCounters& counters)
      : options_(options), counters_(counters) {}

  /// Sends the requests side by side. Throws Fault unless each gets a response.
  std::vector<HttpResponse> send(const std::vector<HttpRequest>& requests);

 private:
  std::shared_ptr<void> take_connections();

  const Options& options_;
  LiveCounters& counters_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<void>> idle_;  // These are libcurl's multi handles.
};

}  // namespace hawk::remote
