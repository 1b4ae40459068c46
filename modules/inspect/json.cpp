#include "modules/inspect/json.hpp"

#include "hawk/inspect.hpp"

namespace hawk::inspection {
namespace {

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json list_json(const auto& items, std::optional<std::size_t> most, const auto& describe_item) {
  auto list = Json::array();
  for (const auto& item : items) {
    if (list.size() == most) break;
    list.push_back(describe_item(item));
  }
  return list;
}

Json size_json(const Size& size) {
  return {{"unpacked_bytes", size.unpacked},
          {"stored_bytes", size.stored},
          {"wheel_bytes", size.in_wheel}};
}

Json shares_json(const Shares& shares) {
  return list_json(shares, {}, [](const Share& share) {
    Json json = {{"form", share.form}, {"arch", text_or_null(share.arch)}};
    json.update(size_json(share.size));
    return json;
  });
}

Json judgement_json(const gpu::Device& device, const gpu::Judgement& judgement) {
  const auto [native, jit, none] = judgement.counts;
  return {{"verdict", to_string(static_cast<Verdict>(judgement.verdict))},
          {"image", text_or_null(judgement.image)},
          {"arch", gpu::arch_name(device.arch)},
          {"reason", judgement.reason},
          {"add", text_or_null(judgement.add)},
          {"passes", judgement.passes()},
          {"fatbins", {{"native", native}, {"jit", jit}, {"none", none}}}};
}

Json missing_json(const DeviceCoverage& coverage) {
  auto list = Json::array();
  for (const auto& [file, judgement] : coverage.by_file) {
    for (const gpu::Fatbin* fatbin : judgement.missing) {
      Strings images;
      for (const auto& image : fatbin->images) add_unique(images, gpu::arch_name(image.arch));
      list.push_back({{"fatbin", fatbin_name(*file, *fatbin)},
                      {"member", text_or_null(fatbin->member)},
                      {"kernel", text_or_null(fatbin->kernel)},
                      {"images", images},
                      {"excepted", fatbin->is_excepted}});
    }
  }
  return list;
}

Json file_json(const File& file, const Survey& survey) {
  auto devices = Json::object();
  for (const DeviceCoverage& each : survey.devices) {
    if (const auto* judgement = each.of(file))
      devices[each.device.name] = judgement_json(each.device, *judgement);
  }
  return {{"name", file.name},
          {"format", text_or_null(file.contents.format)},
          {"fatbins", file.contents.fatbins.size()},
          {"images", arch_names(archs_of(file.contents))},
          {"devices", devices},
          {"size", size_json(total_of(file.shares))},
          {"sizes", shares_json(file.shares)}};
}

Json usage_json(const gpu::KernelUsage& kernel, const std::string& file) {
  Json json = describe_kernel(kernel);
  if (kernel.stack_bytes) json["stack_bytes"] = *kernel.stack_bytes;
  json["unpacked_bytes"] = kernel.unpacked_bytes;
  json["stored_bytes"] = kernel.stored_bytes;
  json["file"] = file;
  return json;
}

Json row_json(const KernelRow& row) {
  Json json = usage_json(*row.kernel, row.file->name);
  for (const auto& [device, occupancy] : row.occupancy) {
    json["occupancy"][device] = {{"fraction", static_cast<double>(occupancy.warps) /
                                                  static_cast<double>(occupancy.most_warps)},
                                 {"threads", occupancy.threads},
                                 {"limit", text_or_null(std::string(occupancy.limit))}};
  }
  return json;
}

}  // namespace

Json describe(const Survey& survey, std::optional<std::size_t> most) {
  const Inventory& inventory = *survey.inventory;
  Json json = {{"format", inventory.format()},
               {"fatbins", inventory.fatbins()},
               {"images", arch_names(inventory.archs())},
               {"devices", Json::object()}};
  for (const DeviceCoverage& each : survey.devices) {
    auto& device = json["devices"][each.device.name] = judgement_json(each.device, each.whole);
    device["missing"] = missing_json(each);
  }
  json["size"] = size_json(total_of(inventory.shares));
  json["sizes"] = shares_json(inventory.shares);
  json["files"] =
      list_json(inventory.files, {}, [&](const File& file) { return file_json(file, survey); });
  json["problems"] = survey.problems;
  json["kernels"] = list_json(survey.kernels, most, row_json);
  return json;
}

Json describe(const Difference& difference, const Versions<const Survey*>& surveys,
              std::optional<std::size_t> most) {
  const auto sizes_json = [](const Size& before, const Size& after) -> Json {
    return {{"old", size_json(before)}, {"new", size_json(after)}};
  };
  const auto share_json = [&](const ShareChange& change) {
    Json json = {{"form", change.form}, {"arch", text_or_null(change.arch)}};
    json.update(sizes_json(change.size.before, change.size.after));
    return json;
  };
  const auto name_json = [](const Kernel* kernel) { return kernel->name; };
  const auto change_json = [](const KernelChange& change) -> Json {
    return {{"old", usage_json(change.kernel.before, change.file)},
            {"new", usage_json(change.kernel.after, change.file)}};
  };
  auto devices = Json::object();
  for (const auto& [name, verdict] : difference.devices)
    devices[name] = {{"old", verdict.before}, {"new", verdict.after}};
  return {{"devices", devices},
          {"archs_gained", difference.archs_gained},
          {"archs_lost", difference.archs_lost},
          {"size", sizes_json(total_of(surveys.before->inventory->shares),
                              total_of(surveys.after->inventory->shares))},
          {"sizes", list_json(difference.shares, {}, share_json)},
          {"problems", surveys.after->problems},
          {"kernels_gained", list_json(difference.kernels_gained, most, name_json)},
          {"kernels_lost", list_json(difference.kernels_lost, most, name_json)},
          {"kernels_changed", list_json(difference.kernels_changed, most, change_json)}};
}

}  // namespace hawk::inspection
