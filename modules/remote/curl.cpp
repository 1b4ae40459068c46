#include "modules/remote/curl.hpp"

#include <dlfcn.h>
#include <sys/socket.h>

namespace hawk::remote {
namespace {

// Since 7.87, this keeps libcurl from waiting for a name look-up that has timed out.
const auto quick_exit_option = static_cast<CURLoption>(322);

Curl load_curl() {
  void* library = ::dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
  if (!library) library = ::dlopen("libcurl-gnutls.so.4", RTLD_NOW | RTLD_LOCAL);
  if (!library) throw Fault("it needs libcurl.so.4, which cannot be loaded; install curl");
  const auto find = [&](const char* name) {
    void* function = ::dlsym(library, name);
    if (!function) throw Fault(std::string("this machine's libcurl lacks ") + name);
    return function;
  };
#define HAWK_FIND(name) reinterpret_cast<decltype(&curl_##name)>(find("curl_" #name)),
  const Curl functions{HAWK_CURL_FUNCTIONS(HAWK_FIND)};
#undef HAWK_FIND
  if (functions.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) throw Fault("libcurl does not start");
  return functions;
}

curl_socket_t open_socket(void* /*data*/, curlsocktype /*purpose*/, curl_sockaddr* address) {
  return ::socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

}  // namespace

const Curl& curl() {
  static const Curl functions = load_curl();
  return functions;
}

CurlHandle::CurlHandle(const Options& options, const std::string& url) {
  if (!handle_) throw std::bad_alloc();
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_NOSIGNAL, 1L);
  set(quick_exit_option, 1L);
  set(CURLOPT_OPENSOCKETFUNCTION, open_socket);
  set(CURLOPT_CONNECTTIMEOUT_MS,
      static_cast<long>(std::chrono::ceil<std::chrono::milliseconds>(options.timeout).count()));
  if (options.ca_file.empty()) return;
  set(CURLOPT_CAINFO, options.ca_file.c_str());
  set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
}

CurlHandle::~CurlHandle() {
  const IgnoredSigpipe ignored;
  curl_.easy_cleanup(handle_);
  curl_.slist_free_all(list_);
}

void CurlHandle::set_list(CURLoption option, const Strings& items) {
  for (const auto& item : items) list_ = curl_.slist_append(list_, item.c_str());
  set(option, list_);
}

std::string CurlHandle::describe(CURLcode code) const {
  if (code == CURLE_OPERATION_TIMEDOUT) return "it did not answer within cache.remote_timeout";
  auto text =
      printable(without_passwords(error_.front() ? error_.data() : curl_.easy_strerror(code)));
  if (code == CURLE_SSL_CACERT_BADFILE) {
    // A minimal container often has no ca-certificates.
    text = "no certificate authority can be read: " + text;
  } else if (code != CURLE_PEER_FAILED_VERIFICATION) {
    return text;
  }
  return "its certificate is refused: " + text + "; see cache.remote_ca_file";
}

IgnoredSigpipe::IgnoredSigpipe() {
  sigemptyset(&sigpipe_);
  sigaddset(&sigpipe_, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &sigpipe_, &before_);
}

IgnoredSigpipe::~IgnoredSigpipe() {
  if (sigismember(&before_, SIGPIPE)) return;
  const timespec no_wait{};
  ::sigtimedwait(&sigpipe_, nullptr, &no_wait);
  ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

}  // namespace hawk::remote
