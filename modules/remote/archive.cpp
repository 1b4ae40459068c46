//   archive := "hawk archive 1\n" item* end
//   item    := 1:key 2:sealed record
//   end     := 3:the SHA-256 of all before it, sealed under the name "end"
#include "modules/remote/archive.hpp"

#include "hawk/ext.hpp"
#include "modules/remote/seal.hpp"
#include "util/fields.hpp"
#include "util/limits.hpp"

namespace hawk::remote {
namespace {

constexpr std::string_view archive_mark = "hawk archive 1\n";
constexpr std::size_t import_batch_bytes = 16 << 20;

struct ArchiveTag {
  enum : std::uint8_t { key = 1, record, end };
};

void count_in(Archived& archived, std::string_view key) {
  ++(key.starts_with(record_type::entry) ? archived.entries : archived.tuning_results);
}

std::string result_types() {
  std::string types;
  for (const Module* module : modules()) types += module->result_types;
  return types;
}

// Returns the record in a form for export, or nullopt if it is of no use on another machine.
std::optional<std::string> for_another_machine(std::string_view key, std::string value) {
  if (key.size() == 33 && holds(result_types(), key.substr(0, 1))) return value;
  if (key.size() != 57 || !key.starts_with(record_type::entry)) return std::nullopt;
  auto record = decode(std::move(value));
  if (!record) return std::nullopt;
  record->forget_stamps();
  return encode(*record);
}

void refuse_unusable_cache(const Session& session, const ResolvedSettings& settings,
                           bool is_usable) {
  for (const auto& [name, message] : session.diagnostics.warnings.all()) {
    if (name == "cache-unavailable") throw Error(ErrorKind::input, message);
  }
  if (is_usable) return;
  const auto& mode = settings.text("cache.mode");
  if (mode == "on")
    throw Error(ErrorKind::input, "the cache cannot be written; set cache.dir to another folder");
  throw Error(ErrorKind::setting, settings.describe("cache.mode") + " is " + mode);
}

class ArchiveReader {
 public:
  ArchiveReader(const std::string& path, const Sealer& sealer)
      : path_(path), file_(path, "the archive"), sealer_(sealer) {}

  std::uint64_t bytes() const { return file_.bytes().size(); }

  // Throws at the first fault, possibly after `visit` has been called for earlier records.
  void for_each(const std::function<void(std::string key, std::string value)>& visit) const try {
    if (!file_.bytes().starts_with(archive_mark)) {
      refuse(file_.bytes().starts_with("hawk archive ")
                 ? "is damaged, or of a later hawk's format"
                 : "is not one that 'hawk cache export' wrote");
    }
    Sha256 all;
    all.add(archive_mark);
    std::string key;
    for (FieldReader field(file_.bytes().substr(archive_mark.size())); field.next();) {
      if (field.tag() == ArchiveTag::end) {
        if (open("end", field.text()) != all.finish() || field.next()) break;
        return;
      }
      all.add(field.whole());
      if (field.tag() == ArchiveTag::key) key = field.text();
      if (field.tag() != ArchiveTag::record) continue;
      if (auto value = for_another_machine(key, open(key, field.text())))
        visit(key, std::move(*value));
    }
    throw UnreadableRecord();
  } catch (const UnreadableRecord&) {
    refuse("is damaged or cut short");
  }

 private:
  [[noreturn]] void refuse(const std::string& why) const {
    throw Error(ErrorKind::input,
                "the archive " + quote(path_) + " " + why + "; nothing was imported");
  }

  std::string open(std::string_view name, std::string_view sealed) const {
    std::string why;
    auto record = sealer_.open(name, sealed, 2 * limits::image_bytes, why);
    if (!record) refuse(why);
    return std::move(*record);
  }

  const std::string path_;
  const MappedFile file_;
  const Sealer& sealer_;
};

}  // namespace

Archived export_archive(const Context& context, const std::string& file) {
  Session session(context);
  const auto settings = session.resolve({}).settings;
  const Sealer sealer(settings.text("cache.remote_key_file"));
  LocalCache& cache = session.cache({});
  const auto old = status_of(file);
  if (old && (!S_ISREG(old->st_mode) ||
              (old->st_size > 0 && !read_start(file).starts_with("hawk archive ")))) {
    throw Error(ErrorKind::input,
                quote(file) + " is there and is no archive, so it is left as it is");
  }
  Archived archived;
  replace_file(file, [&](const auto& write) {
    Sha256 all;
    const auto put = [&](std::string_view bytes) {
      all.add(bytes);
      archived.bytes += bytes.size();
      write(bytes);
    };
    put(archive_mark);
    for (const char type : record_type::entry + result_types()) {
      for (const auto& key : cache.keys({&type, 1})) {
        auto stored = cache.get(key);
        const auto value = stored ? for_another_machine(key, std::move(*stored)) : std::nullopt;
        if (!value) continue;
        put(FieldWriter()
                .text(ArchiveTag::key, key)
                .text(ArchiveTag::record, sealer.seal(key, *value))
                .take());
        count_in(archived, key);
      }
    }
    refuse_unusable_cache(session, settings, settings.text("cache.mode") != "off");
    put(FieldWriter().text(ArchiveTag::end, sealer.seal("end", Sha256(all).finish())).take());
  });
  archived.warnings = session.diagnostics.warnings.all();
  return archived;
}

Archived import_archive(const Context& context, const std::string& file) {
  Session session(context);
  const auto settings = session.resolve({}).settings;
  const Sealer sealer(settings.text("cache.remote_key_file"));
  const ArchiveReader reader(file, sealer);
  Archived archived{.bytes = reader.bytes()};
  // A record takes whole pages, and eviction may go down to 70% of the limit.
  std::uint64_t needed = 0;
  reader.for_each([&](const std::string& key, const std::string& value) {
    count_in(archived, key);
    needed += ((value.size() / 4096) + 1) * 4096;
  });
  if (2 * needed > settings.bytes("cache.max_size")) {
    throw Error(ErrorKind::setting, settings.describe("cache.max_size") + " must be at least " +
                                        std::to_string((needed >> 19) + 1) + "MiB to keep all of " +
                                        quote(file) + "; nothing was imported");
  }
  LocalCache& cache = session.cache({});
  refuse_unusable_cache(session, settings, cache.can_store());
  std::vector<Put> batch;
  std::size_t batch_bytes = 0;
  const auto flush = [&] {
    if (!batch.empty()) cache.put(std::exchange(batch, {}));
    batch_bytes = 0;
    refuse_unusable_cache(session, settings, cache.can_store());
  };
  reader.for_each([&](std::string key, std::string value) {
    batch_bytes += value.size();
    batch.push_back({std::move(key), std::move(value)});
    if (batch_bytes > import_batch_bytes) flush();
  });
  flush();
  archived.warnings = session.diagnostics.warnings.all();
  return archived;
}

}  // namespace hawk::remote
