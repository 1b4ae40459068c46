#include "python/native/results.hpp"

#include "hawk/bundle.hpp"

namespace hawk::python {
namespace {

// Collects the keyword arguments for constructing a class of hawk.results.
class Fields {
 public:
  Fields& add(const char* name, const nb::object& value) { return fields_[name] = value, *this; }
  Fields& add(const char* name, const std::string& text) {
    return add(name, to_python(std::string_view(text)));
  }
  Fields& add(const char* name, const Strings& texts) { return add(name, to_python(texts)); }
  Fields& add(const char* name, const std::optional<std::int64_t>& count) {
    return add(name, count ? nb::object(nb::int_(*count)) : nb::none());
  }
  nb::object make(const char* type) {
    return nb::module_::import_("hawk.results").attr(type)(**fields_);
  }

 private:
  nb::dict fields_;
};

nb::object list_of(const auto& items, const auto& convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

nb::object dict_of(const auto& pairs, const auto& convert) {
  nb::dict dict;
  for (const auto& [name, item] : pairs)
    dict[to_python(std::string_view(name))] = convert(name, item);
  return dict;
}

nb::object bytes_object(const std::string& bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

nb::object kernel_object(const Kernel& kernel) {
  return Fields()
      .add("name", kernel.name)
      .add("symbol", kernel.symbol)
      .add("arch", kernel.arch)
      .add("registers", kernel.registers)
      .add("shared_bytes", kernel.shared_bytes)
      .add("spill_bytes", kernel.spill_bytes)
      .make("KernelInfo");
}

nb::object change_object(const Change& change) {
  return Fields()
      .add("what", change.what)
      .add("name", change.name)
      .add("old", change.old_value)
      .add("new", change.new_value)
      .make("Change");
}

nb::object path_object(const std::filesystem::path& path) {
  return nb::module_::import_("pathlib").attr("Path")(
      nb::steal(PyUnicode_DecodeFSDefault(path.c_str())));
}

nb::object entry_object(const Entry& entry, const nb::object& path) {
  return Fields()
      .add("hit", nb::bool_(entry.hit))
      .add("origin", entry.origin)
      .add("path", path)
      .add("binary", bytes_object(entry.binary))
      .add("extras", dict_of(entry.extras,
                             [](const auto&, const auto& bytes) { return bytes_object(bytes); }))
      .add("key", entry.key)
      .add("plugin", entry.plugin)
      .add("toolchain", entry.toolchain)
      .add("emit", entry.emit)
      .add("opt_level", entry.opt_level)
      .add("ignored", entry.ignored)
      .add("images", entry.images)
      .add("details", to_python(entry.details))
      .add("compiled", entry.compiled)
      .add("compiled_sources", entry.compiled_sources)
      .add("changed", list_of(entry.changed, change_object))
      .add("kernels", list_of(entry.kernels, kernel_object))
      .add("log", entry.log)
      .make("Entry");
}

Entry entry_of(nb::handle object) {
  Entry entry;
  entry.binary = text_of(object.attr("binary"));
  entry.emit = text_of(object.attr("emit"));
  entry.images = texts_of(object.attr("images"));
  for (const auto& [name, value] : settings_of(object.attr("details")))
    entry.details[name] = value.text();
  for (const nb::handle each : object.attr("kernels")) {
    entry.kernels.push_back(
        {text_of(each.attr("name")), text_of(each.attr("symbol")), text_of(each.attr("arch"))});
  }
  return entry;
}

}  // namespace

nb::object to_python(const Result& result, const std::string& out) {
  const auto artifact_object = [&](const Artifact& artifact) {
    const auto entries = dict_of(artifact.entries, [&](const auto& target, const Entry& entry) {
      return entry_object(entry, out.empty() ? nb::none()
                                             : path_object(std::filesystem::path(out) /
                                                           bundle::file_name(artifact, target)));
    });
    return Fields().add("name", artifact.name).add("entries", entries).make("Artifact");
  };
  const auto warning_object = [](const Warning& warning) {
    return Fields().add("name", warning.name).add("message", warning.message).make("Warning");
  };
  return Fields()
      .add("artifacts", list_of(result.artifacts, artifact_object))
      .add("warnings", list_of(result.warnings, warning_object))
      .make("Result");
}

Result result_of(nb::handle result) {
  Result built;
  for (const nb::handle each : result.attr("artifacts")) {
    Artifact& artifact = built.artifacts.emplace_back(Artifact{text_of(each.attr("name")), {}});
    for (const auto [target, entry] : nb::cast<nb::dict>(each.attr("entries"))) {
      artifact.entries.emplace(text_of(target), entry_of(entry));
    }
  }
  return built;
}

}  // namespace hawk::python
