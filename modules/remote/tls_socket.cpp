// libcurl makes the connection as it would for HTTPS, and then hands it over. So Redis gets the
// same certificates and checks as S3 does, from whichever TLS library the system has.
#include "modules/remote/curl.hpp"
#include "modules/remote/socket.hpp"

namespace hawk::remote {
namespace {

std::string with_port(const std::string& host, const std::string& port) {
  return (holds(host, ":") ? "[" + host + "]" : host) + ":" + port;
}

class TlsSocket : public Socket {
 public:
  TlsSocket(const Options& options, const Server& server)
      : handle_(options, "https://" + with_port(options.address.place, options.address.port)) {
    const IgnoredSigpipe ignored;
    handle_.set(CURLOPT_CONNECT_ONLY, 1L);
    handle_.set(CURLOPT_PROXY, "");
    handle_.set(CURLOPT_SSL_ENABLE_ALPN, 0L);
    handle_.set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    handle_.set_list(CURLOPT_CONNECT_TO, {"::" + with_port(server.host, server.port)});
    require(curl().easy_perform(handle_.get()));
    require(curl().easy_getinfo(handle_.get(), CURLINFO_ACTIVESOCKET, &fd_));
  }

  std::size_t send(std::string_view bytes) override {
    const IgnoredSigpipe ignored;
    std::size_t sent = 0;
    const auto code = curl().easy_send(handle_.get(), bytes.data(), bytes.size(), &sent);
    if (code != CURLE_AGAIN) require(code);
    return sent;
  }

  std::size_t receive(std::span<char> space) override {
    const IgnoredSigpipe ignored;
    std::size_t got = 0;
    const auto code = curl().easy_recv(handle_.get(), space.data(), space.size(), &got);
    if (code == CURLE_AGAIN) return 0;
    // This is what libcurl says of a connection that it has found to be closed.
    if (code == CURLE_UNSUPPORTED_PROTOCOL || (code == CURLE_OK && got == 0)) report_closed();
    require(code);
    return got;
  }

  int fd() const override { return fd_; }

 private:
  void require(CURLcode code) const {
    if (code != CURLE_OK) throw Fault(handle_.describe(code));
  }

  CurlHandle handle_;
  curl_socket_t fd_ = -1;
};

}  // namespace

std::unique_ptr<Socket> tls_socket(const Options& options, const Server& server) {
  return std::make_unique<TlsSocket>(options, server);
}

}  // namespace hawk::remote
