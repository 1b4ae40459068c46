#include "modules/inspect/survey.hpp"

#include <algorithm>

#include "modules/checks/complaints.hpp"
#include "modules/inspect/gate.hpp"

namespace hawk::inspection {
namespace {

class Surveyor {
 public:
  Surveyor(const Question& question, const Context& context)
      : question_(question), context_(context), session_(context), request_(session_.resolve({})) {
    if (!question.driver.empty()) driver_.emplace(question.driver);
    for (const auto& list : question.on) gpu::split_devices(list);
    check_choice(question.kernels, !question.on.empty() || !must_run_on().empty());
  }

  std::unique_ptr<const Inventory> read(std::span<const Source> sources) const {
    auto inventory = std::make_unique<Inventory>(take_inventory(sources));
    auto patterns = request_.settings.at("must_run_on_except").items;
    for (const auto& pattern : checks::split_patterns(join(question_.except, ";")))
      patterns.push_back(pattern);
    for (File& file : inventory->files) file.contents.except(patterns, file.name);
    return inventory;
  }

  // `archs` decide whose common devices are shown.
  Survey survey(std::unique_ptr<const Inventory> inventory,
                const std::set<gpu::Arch>& archs) const {
    Survey found{std::move(inventory), {}, {}, {}, {}, {}};
    const auto shown = choose_devices(question_.on, archs, context_);
    const auto by_setting = required_by_setting(archs);
    auto required = question_.on.empty() ? std::vector<gpu::Device>() : shown;
    for (const auto& device : required) found.required.push_back(device.name);
    const Strings asked = found.required;
    Strings set;
    for (const auto& device : by_setting) {
      set.push_back(device.name);
      if (contains(found.required, device.name)) continue;
      found.required.push_back(device.name);
      required.push_back(device);
    }
    auto devices = required;
    for (const auto& device : shown) {
      if (!contains(found.required, device.name)) devices.push_back(device);
    }
    for (const auto& device : devices)
      found.devices.push_back(cover(*found.inventory, device, driver_));
    check_archs(question_.kernels, archs);
    found.kernels = list_kernels(*found.inventory, question_.kernels, required);
    found.warnings = found.inventory->warnings;
    apply_gate(request_.settings, asked, set, found);
    drop_ignored(found.warnings, session_.options);
    return found;
  }

 private:
  const Strings& must_run_on() const { return request_.settings.at("must_run_on").items; }

  std::vector<gpu::Device> required_by_setting(const std::set<gpu::Arch>& archs) const try {
    if (must_run_on().empty()) return {};
    return choose_devices(must_run_on(), archs, context_);
  } catch (const Error& error) {
    throw Error(error.kind(), request_.settings.describe("must_run_on") + ": " + error.what());
  }

  const Question& question_;
  const Context& context_;
  Session session_;
  const ResolvedRequest request_;
  std::optional<gpu::Driver> driver_;
};

}  // namespace

Survey survey(std::span<const Source> sources, const Question& question, const Context& context) {
  const Surveyor surveyor(question, context);
  auto inventory = surveyor.read(sources);
  const auto archs = inventory->archs();
  return surveyor.survey(std::move(inventory), archs);
}

std::pair<Survey, Survey> survey_both(const Source& before, const Source& after,
                                      const Question& question, const Context& context) {
  const Surveyor surveyor(question, context);
  auto first = surveyor.read({&before, 1}), second = surveyor.read({&after, 1});
  auto archs = first->archs();
  archs.merge(second->archs());
  return {surveyor.survey(std::move(first), archs), surveyor.survey(std::move(second), archs)};
}

std::optional<Error> failure_of(const Survey& survey) {
  return checks::error_of(survey.problems);
}

}  // namespace hawk::inspection
