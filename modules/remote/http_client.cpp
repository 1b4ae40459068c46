#include "modules/remote/http_client.hpp"

#include <list>

#include "modules/remote/curl.hpp"
#include "util/limits.hpp"

namespace hawk::remote {
namespace {

constexpr long connections_per_batch = 16;
constexpr std::size_t most_headers = 200;

// One request, for as long as it is part of a multi handle.
class Transfer {
 public:
  Transfer(CURLM* multi, const Options& options, const HttpRequest& request, Deadline& deadline)
      : handle(options, request.url), multi_(multi), deadline_(deadline) {
    Strings headers = request.headers;
    if (request.method == "PUT") {
      // Asking for leave to send would cost a round trip.
      headers.insert(headers.end(), {"Expect:", "Content-Type: application/octet-stream"});
      handle.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
      handle.set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
      handle.set(CURLOPT_CUSTOMREQUEST, "PUT");
    }
    handle.set_list(CURLOPT_HTTPHEADER, headers);
    if (!request.user.empty()) {
      handle.set(CURLOPT_USERNAME, request.user.c_str());
      handle.set(CURLOPT_PASSWORD, request.password.c_str());
    }
    handle.set(CURLOPT_USERAGENT, "hawk");
    // The batch has one deadline, and a request may have to wait for a connection.
    handle.set(CURLOPT_CONNECTTIMEOUT_MS, 0L);
    for (const auto data : {CURLOPT_WRITEDATA, CURLOPT_HEADERDATA, CURLOPT_XFERINFODATA})
      handle.set(data, this);
    handle.set(CURLOPT_WRITEFUNCTION, take_body);
    handle.set(CURLOPT_HEADERFUNCTION, take_header);
    handle.set(CURLOPT_XFERINFOFUNCTION, note_upload);
    handle.set(CURLOPT_NOPROGRESS, 0L);
    curl_.multi_add_handle(multi_, handle.get());
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { curl_.multi_remove_handle(multi_, handle.get()); }

  CurlHandle handle;
  HttpResponse response;

 private:
  static std::size_t take_body(const char* data, std::size_t /*one*/, std::size_t size,
                               void* own) noexcept {
    auto& self = *static_cast<Transfer*>(own);
    if (self.response.body.size() > 2 * limits::remote_entry_bytes) return 0;
    self.response.body.append(data, size);
    self.deadline_.note_progress(size);
    return size;
  }

  static std::size_t take_header(const char* data, std::size_t /*one*/, std::size_t size,
                                 void* own) noexcept {
    auto& headers = static_cast<Transfer*>(own)->response.headers;
    const std::string_view line(data, size);
    // A proxy's own response may come first.
    if (line.starts_with("HTTP/")) headers.clear();
    if (const auto colon = line.find(':'); colon != line.npos) {
      headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
    }
    return headers.size() > most_headers ? 0 : size;
  }

  static int note_upload(void* own, curl_off_t /*expected*/, curl_off_t /*received*/,
                         curl_off_t /*total*/, curl_off_t sent) noexcept {
    auto& self = *static_cast<Transfer*>(own);
    if (sent > self.sent_) self.deadline_.note_progress(sent - std::exchange(self.sent_, sent));
    return 0;
  }

  const Curl& curl_ = curl();
  CURLM* const multi_;
  Deadline& deadline_;
  curl_off_t sent_ = 0;
};

void run_to_end(CURLM* multi, std::list<Transfer>& transfers, Deadline& deadline) {
  // Each response that has come shows that the server works, so a long batch gets more time.
  constexpr std::uint64_t credit_per_response = 250'000;
  for (int running = 1;; deadline.check()) {
    if (curl().multi_perform(multi, &running) != CURLM_OK) throw Fault("libcurl has failed");
    int left = 0;
    while (const CURLMsg* done = curl().multi_info_read(multi, &left)) {
      const auto is_its = [&](const Transfer& each) {
        return each.handle.get() == done->easy_handle;
      };
      auto& transfer = *std::ranges::find_if(transfers, is_its);
      if (done->data.result == CURLE_WRITE_ERROR) throw Fault("its answer is too large");
      if (done->data.result != CURLE_OK) throw Fault(transfer.handle.describe(done->data.result));
      curl().easy_getinfo(done->easy_handle, CURLINFO_RESPONSE_CODE, &transfer.response.status);
      deadline.note_progress(credit_per_response);
    }
    if (running == 0) return;
    curl().multi_wait(multi, nullptr, 0, 20, nullptr);
  }
}

}  // namespace

std::string HttpResponse::header(const std::string& name) const {
  return headers.contains(name) ? headers.at(name) : "";
}

std::optional<std::chrono::seconds> HttpResponse::age() const {
  const auto now = curl().getdate(header("date").c_str(), nullptr);
  const auto written = curl().getdate(header("last-modified").c_str(), nullptr);
  return now < 0 || written < 0 ? std::nullopt : std::optional(std::chrono::seconds(now - written));
}

std::string origin_of(const std::string& url) {
  return url.substr(0, url.find_first_of("/?#", url.find("://") + 3));
}

std::vector<HttpResponse> HttpClient::send(const std::vector<HttpRequest>& requests) {
  const IgnoredSigpipe ignored;
  auto multi = take_connections();
  std::vector<HttpResponse> responses;
  {
    Deadline deadline(options_.timeout);
    std::list<Transfer> transfers;
    for (const HttpRequest& request : requests) {
      transfers.emplace_back(multi.get(), options_, request, deadline);
      counters_[Counter::bytes_sent] += request.body.size();
    }
    ++counters_[Counter::round_trips];
    run_to_end(multi.get(), transfers, deadline);
    for (Transfer& transfer : transfers) {
      counters_[Counter::bytes_received] += transfer.response.body.size();
      responses.push_back(std::move(transfer.response));
    }
  }
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(multi));
  return responses;
}

std::shared_ptr<void> HttpClient::take_connections() {
  const std::lock_guard lock(mutex_);
  if (!idle_.empty()) {
    auto multi = std::move(idle_.back());
    idle_.pop_back();
    return multi;
  }
  const auto close = [](CURLM* multi) {
    const IgnoredSigpipe ignored;
    curl().multi_cleanup(multi);
  };
  std::shared_ptr<void> multi(curl().multi_init(), close);
  curl().multi_setopt(multi.get(), CURLMOPT_MAX_TOTAL_CONNECTIONS, connections_per_batch);
  curl().multi_setopt(multi.get(), CURLMOPT_MAXCONNECTS, connections_per_batch);
  return multi;
}

}  // namespace hawk::remote
