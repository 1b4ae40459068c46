// Precompiled headers for the units of a build.
#include <algorithm>

#include "modules/pch/pch_cache.hpp"
#include "modules/pch/prepared_files.hpp"

namespace hawk::pch {
namespace {

std::vector<SettingSpec> pch_settings() {
  return {{.name = "precompiled_headers",
           .type = SettingType::choice,
           .default_value = "auto",
           .help = "When the headers that a source begins with are precompiled: once that pays, at "
                   "the first compile, or never.",
           .choices = {"auto", "always", "never"}}};
}

class UnitHelper : public CompileHelper {
 public:
  explicit UnitHelper(const Compile& compile) : compile_(compile) {
    // Tools that run on workers would need the file there, and it is too large to send.
    if (compile.operation.tools.delegate) return;
    compile.operation.call.preparer = [this](const auto& wanted) { return prepare(wanted); };
  }

  void add_to(Record& unit) const override {
    if (const InputSet* inputs = cache_.inputs()) unit.add_all(*inputs);
    if (const auto outcome = cache_.outcome(); !outcome.empty()) {
      unit.facts.push_back({"detail", "precompiled_header", outcome});
    }
  }

  void conclude(const Record& unit) override {
    InputSet headers = unit;  // NOLINT(*-slicing): only the inputs are wanted.
    std::erase_if(headers.inputs, [&](const Input& input) {
      return input.root == "source" && input.path.starts_with(step_.source()->name);
    });
    cache_.conclude(std::move(headers), !unit.log.empty());
  }

 private:
  std::optional<Strings> prepare(const hawk_preparation& wanted) {
    if (!wanted.key || !wanted.file || !wanted.make) {
      cache_.decline(wanted.why_not);
      return std::nullopt;
    }
    const auto& defines = compile_.context.settings().at("defines").items;
    Client client{.context = compile_.context,
                  .key = key_of(wanted.key),
                  .roots = step_.roots,
                  .path = absolute_path(wanted.file, compile_.operation.tools.work_dir()),
                  .make = [&](const Strings& fixed) { return make(wanted, fixed); },
                  .defines = defines,
                  .shared_defines = defines,
                  .threads = compile_.action.threads};
    for (const StepAction* other : compile_.action.batch) {
      const Step& step = other->step;
      if (other == &compile_.action || !step.unit || step.pch_key != step_.pch_key ||
          step.source()->digest != step_.source()->digest) {
        continue;
      }
      ++client.others;
      const auto& its = step.plan.context.settings().at("defines").items;
      std::erase_if(client.shared_defines, [&](const auto& each) { return !contains(its, each); });
    }
    return cache_.prepare(std::move(client));
  }

  // Other folders hold other headers, which would keep replacing each other's file. But only an
  // #include "..." looks in the source's own folder.
  Digest key_of(std::string_view prefix) const {
    Sha256 key;
    key.add(step_.pch_key).add_field(prefix);
    for (const Root& root : step_.roots) {
      const bool counts = root.name == "source" ? holds(prefix, "\"") : root.name != "project";
      if (root.is_toolchain || !counts) continue;
      key.add_field(display_path(root.path, compile_.context.request.project_dir));
    }
    return key.finish();
  }

  // The file has inputs and a time limit of its own, apart from the unit's.
  std::optional<Made> make(const hawk_preparation& wanted, const Strings& defines) const {
    auto& [tools, call] = compile_.operation;
    const auto time_left = tools.time_left;
    auto units_own = std::exchange(tools.accesses, {});
    const bool is_made = call.make(wanted, defines);
    const auto seen = std::exchange(tools.accesses, std::move(units_own));
    tools.time_left = time_left;
    if (call.has_failed()) return std::nullopt;
    InputSet inputs;
    const auto reason = record_step(step_, compile_.context, tools, seen, inputs);
    return Made{is_made && reason.empty() && seen.read_with_clock.empty(), std::move(inputs)};
  }

  const Compile compile_;
  const Step& step_ = compile_.action.step;
  PchCache cache_;
};

std::unique_ptr<CompileHelper> help_compile(const Compile& compile) {
  return std::make_unique<UnitHelper>(compile);
}

std::uint64_t trim_files(const std::string& folder, std::uint64_t max_bytes) {
  return PreparedFiles(folder, max_bytes).trim();
}

}  // namespace

extern constexpr Module module{
    .settings = pch_settings, .help_compile = help_compile, .trim_files = trim_files};

}  // namespace hawk::pch
