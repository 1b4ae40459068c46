#include "util/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <ctime>
#include <system_error>

#include "hawk/error.hpp"

namespace hawk {
namespace {

constexpr std::uint64_t second_ns = 1'000'000'000;

thread_local const FileAccessObserver::Function* observer = nullptr;

void announce(const std::string& path, Lookup look) {
  if (observer && *observer) (*observer)(path, look);
}

std::uint64_t nanoseconds(const timespec& time) {
  return (static_cast<std::uint64_t>(time.tv_sec) * second_ns) + time.tv_nsec;
}

[[noreturn]] void refuse_read(const std::string& path, std::string_view what,
                              const std::string& why) {
  throw Error(ErrorKind::input,
              "cannot read " + std::string(what) + " " + quote(path) + ": " + why);
}

// Returns the open file and its size.
std::pair<Fd, std::uint64_t> open_regular(const std::string& path, std::string_view what) {
  announce(path, Lookup::status);
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status;
  if (!file || ::fstat(file.get(), &status) != 0) refuse_read(path, what, last_error());
  if (!S_ISREG(status.st_mode)) refuse_read(path, what, "it is not a regular file");
  return {std::move(file), status.st_size};
}

[[noreturn]] void refuse_write(const std::string& path) {
  throw Error(ErrorKind::input, "cannot write " + quote(path) + ": " + last_error());
}

// Errors name the file as `shown`.
void write_pieces(const std::string& path, const std::string& shown, mode_t mode,
                  const std::function<void(const PieceWriter&)>& produce) {
  const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
  if (!file) refuse_write(shown);
  produce([&](std::string_view bytes) {
    while (!bytes.empty()) {
      const auto put = ::write(file.get(), bytes.data(), bytes.size());
      if (put < 0 && errno != EINTR) refuse_write(shown);
      if (put > 0) bytes.remove_prefix(put);
    }
  });
}

}  // namespace

FileAccessObserver::FileAccessObserver(Function function)
    : function_(std::move(function)), outer_(std::exchange(observer, &function_)) {}

FileAccessObserver::~FileAccessObserver() {
  observer = outer_;
}

Fd::~Fd() {
  if (fd_ >= 0) ::close(fd_);
}

Stamp Stamp::of(const struct stat& status) {
  return {status.st_dev, status.st_ino, static_cast<std::uint64_t>(status.st_size),
          nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

bool Stamp::is_settled() const {
  // The kernel's clock ticks at least every 10 ms. A time in whole seconds suggests a file system
  // that stores no fractions.
  const std::uint64_t tick = changed_ns % second_ns == 0 ? 2 * second_ns : 20'000'000;
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  return changed_ns + tick < nanoseconds(now);
}

std::optional<struct stat> status_of(const std::string& path) {
  announce(path, Lookup::status);
  struct stat status;
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

bool read_blocks(int fd, const std::function<void(std::string_view)>& consume) {
  std::array<char, 32768> block;
  for (;;) {
    const auto got = ::read(fd, block.data(), block.size());
    if (got > 0) consume({block.data(), static_cast<std::size_t>(got)});
    if (got == 0 || (got < 0 && errno != EINTR)) return got == 0;
  }
}

std::string read_file(const std::string& path, std::uint64_t max_bytes, std::string_view what) {
  const auto [file, size] = open_regular(path, what);
  if (size > max_bytes) {
    refuse_read(path, what,
                "it is larger than the limit of " + std::to_string(max_bytes >> 20) + " MiB");
  }
  std::string bytes;
  bytes.reserve(size);
  if (!read_blocks(file.get(), [&](std::string_view block) { bytes += block; })) {
    refuse_read(path, what, last_error());
  }
  return bytes;
}

std::string read_start(const std::string& path) {
  announce(path, Lookup::status);
  std::array<char, 16384> block;
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const auto got = file ? ::read(file.get(), block.data(), block.size()) : 0;
  return {block.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0))};
}

MappedFile::MappedFile(const std::string& path, std::string_view what) {
  const auto [file, size] = open_regular(path, what);
  if (size == 0) return;
  const void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) refuse_read(path, what, last_error());
  bytes_ = {static_cast<const char*>(start), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void write_file(const std::string& path, std::string_view bytes, mode_t mode) {
  write_pieces(path, path, mode, [&](const PieceWriter& write) { write(bytes); });
}

bool has_content(const std::string& path, std::string_view bytes) {
  const auto status = status_of(path);
  if (!status || !S_ISREG(status->st_mode) || std::cmp_not_equal(status->st_size, bytes.size())) {
    return false;
  }
  bool is_same = true;
  const auto compare = [&](std::string_view block) {
    is_same = is_same && bytes.starts_with(block);
    if (is_same) bytes.remove_prefix(block.size());
  };
  return read_blocks(open_regular(path, "the earlier output").first.get(), compare) && is_same &&
         bytes.empty();
}

void replace_file(const std::string& path, std::initializer_list<std::string_view> pieces) {
  replace_file(path, [&](const PieceWriter& write) { std::ranges::for_each(pieces, write); });
}

void replace_file(const std::string& path, const std::function<void(const PieceWriter&)>& produce) {
  const auto status = status_of(path);
  const bool is_renamed = !status || S_ISREG(status->st_mode);
  const auto target = status && is_renamed ? real_path(path) : path;
  const auto partial = is_renamed ? target + "." + std::to_string(::getpid()) + ".partial" : target;
  try {
    write_pieces(partial, path, status ? status->st_mode & 0777 : 0666, produce);
    if (is_renamed && ::rename(partial.c_str(), target.c_str()) != 0) refuse_write(path);
  } catch (...) {
    if (is_renamed) ::unlink(partial.c_str());
    throw;
  }
}

Strings list_folder(const std::string& path) {
  announce(path, Lookup::listing);
  Strings names;
  if (DIR* folder = ::opendir(path.c_str())) {
    while (const dirent* item = ::readdir(folder)) {
      const std::string_view name = item->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
    ::closedir(folder);
  }
  std::ranges::sort(names);
  return names;
}

void remove_tree(const std::string& path) {
  const auto remove_one = [](const char* each, const struct stat*, int, FTW*) {
    ::remove(each);
    return 0;
  };
  ::nftw(path.c_str(), remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

bool make_folders(const std::string& path) {
  const auto make = [&] { return ::mkdir(path.c_str(), 0777) == 0 || errno == EEXIST; };
  return make() || (errno == ENOENT && make_folders(parent_of(path)) && make());
}

std::string absolute_path(std::string_view path, std::string_view base) {
  std::string out(path.starts_with('/') || base == "/" ? "" : base);
  out.reserve(out.size() + path.size() + 1);
  while (!path.empty()) {
    const auto part = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    if (!part.empty() && part != ".") out.append(1, '/').append(part);
  }
  return out.empty() ? "/" : out;
}

std::string real_path(const std::string& path) {
  announce(path, Lookup::links);
  std::array<char, PATH_MAX> resolved;
  return ::realpath(path.c_str(), resolved.data()) ? resolved.data() : "";
}

std::string path_under(const std::string& dir, std::string_view rest) {
  if (rest.empty()) return dir;
  std::string path;
  path.reserve(dir.size() + 1 + rest.size());
  return path.append(dir == "/" ? "" : dir).append("/").append(rest);
}

std::string link_text(const std::string& path) {
  std::array<char, PATH_MAX> text;
  const auto length = ::readlink(path.c_str(), text.data(), text.size());
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

std::string parent_of(std::string_view path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

std::string name_of(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

bool is_shared_library(std::string_view name) {
  return name.ends_with(".so") || holds(name, ".so.");
}

std::optional<std::string_view> path_below(std::string_view path, std::string_view dir) {
  if (dir == "/") dir = "";
  if (!path.starts_with(dir)) return std::nullopt;
  path.remove_prefix(dir.size());
  if (path.empty()) return path;
  if (path.front() != '/') return std::nullopt;
  return path.substr(1);
}

bool stays_in(std::string_view path, std::string_view dir) {
  const auto rest = path_below(path, dir);
  int depth = 0;
  return rest && std::ranges::all_of(split(*rest, "/"), [&](const std::string& part) {
           return (depth += part == ".." ? -1 : int{part != "."}) >= 0;
         });
}

std::string display_path(std::string_view path, std::string_view dir) {
  const auto rest = path_below(path, dir).value_or(path);
  return std::string(rest.empty() ? "." : rest);
}

void reserve_standard_streams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) >= 0) continue;
    const int filler = ::open("/", O_PATH | O_CLOEXEC);
    if (filler > STDERR_FILENO) ::close(filler);
  }
}

std::string last_error() {
  return std::generic_category().message(errno);
}

}  // namespace hawk
