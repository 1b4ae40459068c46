#include "hawk/inspect.hpp"

#include "cli/commands.hpp"
#include "cli/kernels.hpp"

namespace hawk::cli {
namespace {

Json inspection_json(const Inspection& found) {
  Json json = {{"format", found.format}, {"fatbins", found.fatbins}, {"images", found.images}};
  auto& devices = json["devices"] = Json::object();
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  for (const auto& each : found.devices) {
    devices[each.device] = {{"verdict", to_string(each.verdict)},
                            {"image", or_null(each.image)},
                            {"arch", each.arch},
                            {"reason", each.reason},
                            {"add", or_null(each.add)}};
  }
  json["kernels"] = describe_kernels(found.kernels);
  return json;
}

std::string contents_text(const std::string& file, const Inspection& found) {
  const auto text = file + ": " + found.format;
  if (found.images.empty()) return text + " with no GPU code\n";
  std::vector<Strings> rows = {{"images", join(found.images, " ")}};
  for (const auto& line : kernel_lines(found.kernels)) {
    rows.push_back({rows.size() == 1 ? "kernels" : "", line});
  }
  return text + (found.fatbins > 1 ? " with " + std::to_string(found.fatbins) + " fatbins" : "") +
         "\n" + table(rows, "    ");
}

std::string devices_text(const Inspection& found) {
  std::vector<Strings> rows = {{"DEVICE", "ARCH", "VERDICT", "ADD", "WHY"}};
  for (const auto& each : found.devices) {
    rows.push_back(
        {each.device, each.arch, std::string(to_string(each.verdict)), each.add, each.reason});
  }
  return found.devices.empty() ? "" : "\n" + table(rows);
}

}  // namespace

void run_inspect(const Invocation& invocation, Report& report) {
  const Options& options = invocation.options;
  const auto& file = options.inputs.front();
  const auto found = inspect({file}, {options.devices, options.driver}, invocation.context);
  if (options.json) {
    report.json = inspection_json(found);
  } else {
    report.text = contents_text(file, found) + devices_text(found);
  }
  Strings uncovered;
  for (const auto& each : found.devices) {
    if (each.verdict == Verdict::none) uncovered.push_back(each.device);
  }
  if (options.devices.empty() || uncovered.empty()) return;
  report.error = Error(ErrorKind::check, quote(file) + " does not run on " + join(uncovered, ", "));
}

}  // namespace hawk::cli
