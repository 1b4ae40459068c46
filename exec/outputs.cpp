#include "exec/outputs.hpp"

#include <unistd.h>

#include "hawk/error.hpp"

namespace hawk::inline exec {

bool is_regular_or_absent(const std::string& path, struct stat& status) {
  status = {};
  return ::lstat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode);
}

void write_output(const std::string& path, std::string_view bytes, bool is_executable) {
  const auto partial = path + "." + std::to_string(::getpid()) + ".partial";
  try {
    ::unlink(partial.c_str());
    write_file(partial, bytes, is_executable ? 0777 : 0666);
    // ext4 would write the data out at once if the rename replaced a file.
    ::unlink(path.c_str());
    if (::rename(partial.c_str(), path.c_str()) != 0) {
      throw Error(ErrorKind::input, "cannot write " + quote(path) + ": " + last_error());
    }
  } catch (const Error&) {
    ::unlink(partial.c_str());
    throw;
  }
}

}  // namespace hawk::inline exec
