#pragma once

#include "modules/remote/http_client.hpp"

namespace hawk::remote {

/// The objects in a bucket, or in a folder of an HTTP server. It logs in, follows redirects and
/// tries again. It is safe from several threads, and its methods throw Fault.
class ObjectStore {
 public:
  ObjectStore(Options options, LiveCounters& counters);

  /// A missing object gives a response that is no success.
  std::vector<HttpResponse> read(const Strings& objects);
  /// Returns false if the condition, which is a list of headers, did not hold.
  bool write(const std::string& object, const std::string& body, const Strings& condition);

  HttpRequest request(const char* method, const std::string& object, Strings headers,
                      std::string_view body = {}) const;
  /// It leaves the responses' statuses to the caller.
  std::vector<HttpResponse> send(std::vector<HttpRequest> requests);

 private:
  bool is_s3() const { return options_.address.kind == Address::s3; }
  HttpRequest with_credentials(HttpRequest request) const;
  void follow(HttpRequest& request, const HttpResponse& response) const;
  [[noreturn]] void refuse(const HttpResponse& response) const;

  const Options options_;
  const std::string base_;
  HttpClient client_;
};

}  // namespace hawk::remote
