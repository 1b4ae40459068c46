#include "plugins/nvrtc/standard_headers.hpp"

#include <algorithm>
#include <map>

namespace hawk::plugin::nvrtc {
namespace {

// libcu++ leaves these to the host's <float.h>.
constexpr const char* float_limits = R"(#ifndef FLT_MAX
#define FLT_RADIX 2
#define FLT_MANT_DIG 24
#define FLT_MIN 1.17549435e-38f
#define FLT_MAX 3.40282347e+38f
#define FLT_EPSILON 1.19209290e-7f
#define DBL_MANT_DIG 53
#define DBL_MIN 2.2250738585072014e-308
#define DBL_MAX 1.7976931348623157e+308
#define DBL_EPSILON 2.2204460492503131e-16
#endif
)";

// Each header's namesake in cuda/std.
std::map<std::string, std::string, std::less<>> standard_headers() {
  std::map<std::string, std::string, std::less<>> headers;
  for (const std::string stem : {"assert", "float", "limits", "math", "stddef", "stdint"}) {
    headers[stem + ".h"] = headers["c" + stem] = "c" + stem;
  }
  for (const auto* name : {"limits", "type_traits"}) headers[name] = name;
  return headers;
}

}  // namespace

bool is_standard_header(std::string_view name) {
  return standard_headers().contains(name);
}

std::string write_standard_headers(const Host& host) {
  const std::string folder = "standard";
  make_folders(host.work_file(folder));
  for (const auto& [name, namesake] : standard_headers()) {
    auto text =
        "#include <cuda/std/" + namesake + ">\nnamespace std { using namespace cuda::std; }\n";
    if (namesake == "cfloat") text += float_limits;
    write_file(path_under(host.work_file(folder), name), text);
  }
  return folder;
}

}  // namespace hawk::plugin::nvrtc
