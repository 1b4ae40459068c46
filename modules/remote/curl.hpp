// The system's libcurl, which carries all HTTP and TLS. With its own libraries it takes longer to
// load than a local hit does in all, so it is loaded on first use. Only what 7.61 has is needed.
#pragma once

#include <curl/curl.h>

#include <csignal>

#include "modules/remote/options.hpp"

namespace hawk::remote {

// clang-format off
#define HAWK_CURL_FUNCTIONS(each)                                                                  \
  each(global_init) each(getdate) each(slist_append) each(slist_free_all)                          \
  each(easy_init) each(easy_cleanup) each(easy_setopt) each(easy_getinfo) each(easy_perform)       \
  each(easy_send) each(easy_recv) each(easy_strerror)                                              \
  each(multi_init) each(multi_cleanup) each(multi_setopt) each(multi_add_handle)                   \
  each(multi_remove_handle) each(multi_perform) each(multi_wait) each(multi_info_read)
// clang-format on

struct Curl {
#define HAWK_DECLARE(name) decltype(&curl_##name) name;  // NOLINT(*-macro-parentheses)
  HAWK_CURL_FUNCTIONS(HAWK_DECLARE)
#undef HAWK_DECLARE
};

/// Throws Fault if the library is missing.
const Curl& curl();

/// An easy handle that verifies certificates, and whose sockets no compiler inherits.
class CurlHandle {
 public:
  CurlHandle(const Options& options, const std::string& url);
  CurlHandle(const CurlHandle&) = delete;
  CurlHandle& operator=(const CurlHandle&) = delete;
  ~CurlHandle();

  CURL* get() const { return handle_; }
  void set(CURLoption option, auto value) const { curl_.easy_setopt(handle_, option, value); }
  /// A handle can have one such list.
  void set_list(CURLoption option, const Strings& items);
  /// Why a call on this handle gave that code.
  std::string describe(CURLcode code) const;

 private:
  const Curl& curl_ = curl();
  CURL* const handle_ = curl_.easy_init();
  curl_slist* list_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> error_{};
};

/// An older libcurl lets OpenSSL write to a closed socket, which raises SIGPIPE. This keeps that
/// signal from the program, for one thread.
class [[nodiscard]] IgnoredSigpipe {
 public:
  IgnoredSigpipe();
  IgnoredSigpipe(const IgnoredSigpipe&) = delete;
  IgnoredSigpipe& operator=(const IgnoredSigpipe&) = delete;
  ~IgnoredSigpipe();

 private:
  sigset_t sigpipe_{}, before_{};
};

}  // namespace hawk::remote
