#include "modules/remote/socket.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

namespace hawk::remote {
namespace {

using Endpoints = std::shared_ptr<addrinfo>;

Endpoints look_up_host(const Server& server, int flags) {
  addrinfo hints{}, *found = nullptr;
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = flags | AI_NUMERICSERV;
  const int code = ::getaddrinfo(server.host.c_str(), server.port.c_str(), &hints, &found);
  if (code == 0) return {found, ::freeaddrinfo};
  if (flags & AI_NUMERICHOST) return nullptr;
  throw Fault(std::string("its host was not found: ") + ::gai_strerror(code));
}

// Returns an empty Fd and sets errno if the connection fails.
Fd try_connect(const sockaddr* endpoint, socklen_t length, const Deadline& deadline) {
  Fd socket(::socket(endpoint->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket) return socket;
  int error = ::connect(socket.get(), endpoint, length) == 0 ? 0 : errno;
  // A local server's backlog is full when many ranks start together.
  while (error == EAGAIN) {
    deadline.check();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    error = ::connect(socket.get(), endpoint, length) == 0 ? 0 : errno;
  }
  if (error == EINPROGRESS) {
    wait_for(socket.get(), POLLOUT, deadline);
    socklen_t size = sizeof error;
    ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  }
  if (error != 0) socket = Fd();
  errno = error;
  return socket;
}

Endpoints find_host(const Server& server, Clock::duration timeout) {
  if (auto numeric = look_up_host(server, AI_NUMERICHOST)) return numeric;
  return run_within(timeout, [server](Deadline&) { return look_up_host(server, 0); });
}

bool is_among(const addrinfo& endpoint, const Endpoints& others) {
  for (const addrinfo* each = others.get(); each; each = each->ai_next) {
    if (each->ai_addrlen == endpoint.ai_addrlen &&
        std::memcmp(each->ai_addr, endpoint.ai_addr, each->ai_addrlen) == 0)
      return true;
  }
  return false;
}

Fd connect_socket(const Options& options, const Server& server, const Deadline& deadline) {
  const Address& address = options.address;
  if (address.kind == Address::unix_socket && server.host == address.place) {
    sockaddr_un local{AF_UNIX, {}};
    address.place.copy(local.sun_path, sizeof local.sun_path - 1);
    Fd socket = try_connect(reinterpret_cast<const sockaddr*>(&local), sizeof local, deadline);
    if (!socket) throw Fault(last_error());
    return socket;
  }
  const auto endpoints = find_host(server, options.timeout);
  // Without TLS, nothing but its address shows that a server may be told the password.
  const bool needs_proof = server.host != address.place && !address.password.empty();
  const auto trusted = needs_proof && address.kind == Address::tcp
                           ? find_host({address.place, server.port}, options.timeout)
                           : nullptr;
  for (const addrinfo* each = endpoints.get(); each; each = each->ai_next) {
    if (needs_proof && !is_among(*each, trusted)) {
      throw Fault("it redirects to " + quote(printable(server.host)) +
                  ", and the password goes only to the URL's host; use rediss://, or a name that "
                  "has all of the cluster's addresses");
    }
    if (Fd socket = try_connect(each->ai_addr, each->ai_addrlen, deadline)) {
      const int on = 1;
      ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      return socket;
    }
  }
  throw Fault(last_error());
}

class PlainSocket : public Socket {
 public:
  explicit PlainSocket(Fd socket) : socket_(std::move(socket)) {}

  std::size_t send(std::string_view bytes) override {
    return count_of(::send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
  }
  std::size_t receive(std::span<char> space) override {
    const auto got = ::recv(fd(), space.data(), space.size(), 0);
    if (got == 0) report_closed();
    return count_of(got);
  }
  int fd() const override { return socket_.get(); }

 private:
  static std::size_t count_of(ssize_t result) {
    if (result < 0 && errno != EAGAIN && errno != EINTR) throw Fault(last_error());
    return std::max<ssize_t>(result, 0);
  }

  const Fd socket_;
};

}  // namespace

std::unique_ptr<Socket> plain_socket(const Options& options, const Server& server,
                                     const Deadline& deadline) {
  return std::make_unique<PlainSocket>(connect_socket(options, server, deadline));
}

void wait_for(int socket, int events, const Deadline& deadline) {
  for (;; deadline.check()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline.end() - Clock::now());
    pollfd wanted{socket, static_cast<short>(events), 0};
    const auto wait = static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, 60'000));
    if (::poll(&wanted, 1, wait) > 0) return;
  }
}

void report_closed() {
  throw Fault("it closed the connection before it had answered");
}

}  // namespace hawk::remote
