#include "modules/launcher/run_outputs.hpp"

#include "exec/outputs.hpp"
#include "util/compression.hpp"
#include "util/limits.hpp"

namespace hawk::launcher {
namespace {

constexpr char plain_file = 'f', executable_file = 'x', steps_file = 't', marked_file = 'd';
constexpr std::string_view folder_mark = "\001folder\001";

std::string compress(std::string_view bytes) {
  return zstd_compress(bytes, 1);
}

std::string decompress(std::string_view packed) {
  auto bytes = zstd_decompress(packed, limits::image_bytes);
  if (!bytes) throw Error(ErrorKind::input, "a stored step is unreadable");
  return std::move(*bytes);
}

std::string mark_of(const Root& root) {
  return "\001" + root.name + "\001/";
}

std::string stream_of(const std::vector<Blob>& blobs, std::string_view name, const Roots& movable) {
  const auto found = std::ranges::find(blobs, name, &Blob::name);
  return found == blobs.end() ? "" : with_paths(found->bytes, movable);
}

Blob file_blob(const std::string& path, std::string bytes, bool is_executable,
               const Folders& folders) {
  const auto name = display_path(with_marks(path, folders.movable), folders.cwd);
  if (!folders.steps.empty()) bytes = compress(bytes);
  if (is_executable) return {executable_file + name, std::move(bytes)};
  const bool is_text = bytes.find_first_of(std::string_view("\0\1", 2)) == std::string::npos;
  if (folders.movable.empty() || !is_text) return {plain_file + name, std::move(bytes)};
  return {marked_file + name, with_marks(std::move(bytes), folders.movable)};
}

}  // namespace

std::string with_marks(std::string text, const Roots& movable) {
  for (const Root& root : movable) {
    text = replace_all(std::move(text), root.path + "/", mark_of(root));
  }
  return text;
}

std::string with_paths(std::string text, const Roots& movable) {
  for (const Root& root : movable) {
    text = replace_all(std::move(text), mark_of(root), root.path + "/");
  }
  return text;
}

std::string without_folder(std::string text, const std::string& folder) {
  return replace_all(std::move(text), folder, folder_mark);
}

std::optional<std::vector<Blob>> collect_outputs(const Outcome& run, const Folders& folders,
                                                 bool& names_cwd) {
  const bool is_step = !folders.steps.empty();
  std::vector<Blob> blobs;
  names_cwd = holds(run.output, folders.cwd) || holds(run.errors, folders.cwd);
  for (const auto& path : run.accesses.written) {
    const auto in_steps = is_step ? path_below(path, folders.steps) : std::nullopt;
    if (run.accesses.appended.contains(path)) continue;
    if (!in_steps && path_below(path, folders.work_dir)) continue;
    struct stat status;
    if (!is_regular_or_absent(path, status)) return std::nullopt;
    if (status.st_mode == 0) continue;
    if (std::cmp_greater(status.st_size, limits::image_bytes)) return std::nullopt;
    auto bytes = read_file(path, limits::image_bytes, "the compiler's output");
    if (in_steps) {
      // Only in text can another path take the folder's place.
      const bool is_text = bytes.find('\0') == std::string::npos;
      if (holds(bytes, folder_mark) || (!is_text && holds(bytes, folders.steps)))
        return std::nullopt;
      bytes = without_folder(std::move(bytes), folders.steps);
      names_cwd |= holds(bytes, folders.cwd);
      blobs.push_back({steps_file + std::string(*in_steps), compress(bytes)});
    } else {
      names_cwd |= holds(bytes, folders.cwd);
      blobs.push_back(file_blob(path, std::move(bytes), status.st_mode & S_IXUSR, folders));
    }
  }
  // A record's first blob is read without a copy.
  std::ranges::stable_sort(blobs, std::greater(),
                           [](const Blob& blob) { return blob.bytes.size(); });
  blobs.push_back({"1", with_marks(run.output, folders.movable)});
  blobs.push_back({"2", with_marks(run.errors, folders.movable)});
  return blobs;
}

Strings restore_files(const std::vector<Blob>& blobs, const Folders& folders) {
  Strings paths;
  for (const auto& [name, bytes] : blobs) {
    if (name.size() < 2) continue;
    const char kind = name.front();
    const auto& path =
        paths.emplace_back(absolute_path(with_paths(name.substr(1), folders.movable),
                                         kind == steps_file ? folders.steps : folders.cwd));
    if (struct stat status; !is_regular_or_absent(path, status)) {
      throw Error(ErrorKind::input, quote(path) + " is not a regular file");
    }
    if (kind == steps_file) {
      write_output(path, replace_all(decompress(bytes), folder_mark, folders.steps), false);
    } else if (kind == marked_file) {
      write_output(path, with_paths(bytes, folders.movable), false);
    } else if (folders.steps.empty()) {
      write_output(path, bytes, kind == executable_file);
    } else {
      write_output(path, decompress(bytes), kind == executable_file);
    }
  }
  return paths;
}

std::string stdout_of(const std::vector<Blob>& blobs, const Roots& movable) {
  return stream_of(blobs, "1", movable);
}

std::string stderr_of(const std::vector<Blob>& blobs, const Roots& movable) {
  return stream_of(blobs, "2", movable);
}

}  // namespace hawk::launcher
