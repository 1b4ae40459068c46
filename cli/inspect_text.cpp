#include "cli/inspect_text.hpp"

#include <algorithm>

#include "cli/kernels.hpp"
#include "cli/report.hpp"
#include "modules/inspect/short_names.hpp"
#include "util/files.hpp"
#include "util/format.hpp"

namespace hawk::cli {
namespace {

using namespace inspection;

// Writes "sm_80 sm_90 compute_90 gfx90a" as "sm 80 90, compute 90, gfx 90a".
std::string archs_text(const Strings& archs) {
  std::string text, last_kind;
  for (const auto& arch : archs) {
    const auto digit = std::min(arch.find_first_of("0123456789"), arch.size());
    const auto kind = replace_all(arch.substr(0, digit), "_", "");
    if (kind != last_kind) text += (text.empty() ? "" : ", ") + kind;
    if (digit < arch.size()) text += " " + arch.substr(digit);
    last_kind = kind;
  }
  return text;
}

Strings size_heads(const Inventory& inventory) {
  return inventory.has_wheel ? Strings{"IN WHEEL", "STORED", "UNPACKED"}
                             : Strings{"STORED", "UNPACKED"};
}

Strings size_cells(const Size& size, const Inventory& inventory) {
  Strings cells = {size_text(size.stored), size_text(size.unpacked)};
  if (inventory.has_wheel) cells.insert(cells.begin(), size_text(size.in_wheel));
  return cells;
}

Strings joined(std::initializer_list<Strings> lists) {
  Strings cells;
  for (const Strings& list : lists) cells.insert(cells.end(), list.begin(), list.end());
  return cells;
}

std::string occupancy_text(const KernelRow& row) {
  Strings parts;
  for (const auto& [device, occupancy] : row.occupancy) {
    parts.push_back(
        format_text("{}% on {}{}", occupancy.percent(), device,
                    occupancy.limit.empty() ? "" : " (" + std::string(occupancy.limit) + ")"));
  }
  return join(parts, ", ");
}

// With devices, only the images that they run are of interest, unless others were asked for.
std::vector<KernelRow> rows_to_show(const Survey& survey, const KernelChoice& choice) {
  auto rows = survey.kernels;
  std::set<std::string> used;
  for (const DeviceCoverage& each : survey.devices) {
    if (contains(survey.required, each.device.name))
      used.insert(each.whole.used.begin(), each.whole.used.end());
  }
  if (!used.empty() && choice.archs.empty()) {
    std::erase_if(rows, [&](const KernelRow& row) { return !used.contains(row.kernel->arch); });
  }
  if (choice.order.empty() && rows.size() > choice.most.value_or(usual_lines))
    sort_kernels(rows, "size");
  return rows;
}

std::string kernels_text(const Survey& survey, const KernelChoice& choice) {
  auto rows = rows_to_show(survey, choice);
  const auto count = rows.size();
  rows.resize(std::min(count, choice.most.value_or(usual_lines)));
  std::vector<const Kernel*> kernels;
  for (const KernelRow& row : rows) kernels.push_back(row.kernel);
  const auto names = kernel_names(kernels);
  std::vector<Strings> lines;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const gpu::KernelUsage& kernel = *rows[i].kernel;
    Strings& line =
        lines.emplace_back(Strings{i == 0 ? "kernels" : "", kernel.arch,
                                   size_text(kernel.stored_bytes) + " stored", "", "", ""});
    if (kernel.registers) {
      line[3] = format_text("{} registers", *kernel.registers);
      line[4] =
          kernel.stack_bytes ? format_text("{} B stack", *kernel.stack_bytes) : "unknown stack";
      line[5] = format_text("{} B shared", kernel.shared_bytes.value_or(0));
    }
    if (!survey.required.empty()) line.push_back(occupancy_text(rows[i]));
    line.push_back(names[i] +
                   (survey.inventory->is_one_binary() ? "" : " in " + name_of(rows[i].file->name)));
  }
  if (count == 0 && (!choice.pattern.empty() || !choice.archs.empty()))
    return "    kernels  none match\n";
  return table(lines, "    ") + rest_text(count, rows.size());
}

std::string head_text(const Survey& survey, const KernelChoice& choice) {
  const Inventory& inventory = *survey.inventory;
  const auto fatbins = inventory.fatbins();
  auto text = format_text("{}: {}", inventory.title(), inventory.format());
  if (fatbins != 1)
    text += fatbins == 0 ? " with no GPU code" : format_text(" with {} fatbins", fatbins);
  text += ", " + size_text(total_of(inventory.shares).in_wheel) + "\n";
  if (fatbins == 0) return text;
  return text + "    images   " + join(arch_names(inventory.archs()), " ") + "\n" +
         kernels_text(survey, choice);
}

// Names the GPUs that run an image, so that a reader sees who would lose by dropping it.
std::string users_of(const Share& share, const Survey& survey) {
  if (share.form == "relocatable") return "";
  Strings names;
  for (const DeviceCoverage& each : survey.devices) {
    if (each.whole.used.contains(share.arch)) names.push_back(each.device.name);
  }
  return join(names, ", ");
}

// The forms of one arch stand together, and are followed by their total if there are several.
Shares grouped_by_arch(const Shares& shares) {
  std::vector<Shares> groups;
  for (const Share& share : shares) {
    const auto group = std::ranges::find_if(groups, [&](const Shares& each) {
      return !share.arch.empty() && each.front().arch == share.arch;
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(share);
  }
  std::ranges::stable_sort(groups, std::greater(),
                           [](const Shares& each) { return total_of(each).in_wheel; });
  Shares rows;
  for (const Shares& group : groups) {
    rows.insert(rows.end(), group.begin(), group.end());
    if (group.size() > 1) rows.push_back({"all forms", group.front().arch, total_of(group)});
  }
  return rows;
}

std::string sizes_text(const Survey& survey) {
  const Inventory& inventory = *survey.inventory;
  const Size total = total_of(inventory.shares);
  if (inventory.shares.size() < 2) return "";
  std::vector<Strings> rows = {
      joined({{"ARCH", "FORM", "SHARE"}, size_heads(inventory), {"RUN BY"}})};
  for (const Share& share : grouped_by_arch(inventory.shares)) {
    const auto percent =
        100 * static_cast<double>(share.size.in_wheel) / static_cast<double>(total.in_wheel);
    rows.push_back(joined({{share.arch, share.form, format_text("{:.1f}%", percent)},
                           size_cells(share.size, inventory),
                           {users_of(share, survey)}}));
  }
  rows.push_back(joined({{"", "all", ""}, size_cells(total, inventory), {""}}));
  return "\n" + table(rows);
}

Strings file_row(const File& file, const std::string& name, const Survey& survey) {
  const Inventory& inventory = *survey.inventory;
  auto row = joined({{name}, size_cells(total_of(file.shares), inventory)});
  row.push_back(file.has_gpu_code() ? std::to_string(file.contents.fatbins.size()) : "");
  for (const DeviceCoverage& each : survey.devices) {
    if (!contains(survey.required, each.device.name)) continue;
    const auto* judgement = each.of(file);
    row.push_back(judgement ? verdict_word(*judgement) : "");
  }
  row.push_back(archs_text(arch_names(archs_of(file.contents))));
  return row;
}

// Each file with GPU code has a row, and so has any other that takes a fiftieth of the bytes.
std::string files_text(const Survey& survey) {
  const Inventory& inventory = *survey.inventory;
  if (inventory.is_one_binary() || inventory.files.empty()) return "";
  const auto bytes_of = [](const File* file) { return total_of(file->shares).in_wheel; };
  std::vector<const File*> shown;
  Size rest;
  for (const File& file : inventory.files) {
    if (file.has_gpu_code() || bytes_of(&file) * 50 >= total_of(inventory.shares).in_wheel) {
      shown.push_back(&file);
    } else {
      rest += total_of(file.shares);
    }
  }
  std::ranges::stable_sort(shown, std::greater(), bytes_of);
  Strings names;
  for (const File* file : shown) names.push_back(file->name);
  names = short_names(names, 48);
  std::vector<Strings> rows = {
      joined({{"FILE"}, size_heads(inventory), {"FATBINS"}, survey.required, {"IMAGES"}})};
  for (std::size_t i = 0; i < shown.size(); ++i)
    rows.push_back(file_row(*shown[i], names[i], survey));
  if (const auto others = inventory.files.size() - shown.size(); others > 0) {
    rows.push_back(joined(
        {{format_text("{} more without GPU code", others)}, size_cells(rest, inventory), {""}}));
  }
  return "\n" + table(rows);
}

std::string missing_text(const DeviceCoverage& coverage, std::size_t most_lines) {
  std::vector<Strings> rows;
  Strings kernels;
  std::size_t count = 0;
  for (const auto& [file, judgement] : coverage.by_file) {
    for (const gpu::Fatbin* fatbin : judgement.missing) {
      if (fatbin->is_excepted || ++count > most_lines) continue;
      std::set<gpu::Arch> archs;
      for (const auto& image : fatbin->images) archs.insert(image.arch);
      rows.push_back(
          {name_of(fatbin_name(*file, *fatbin)), fatbin->member, archs_text(arch_names(archs))});
      kernels.push_back(fatbin->kernel);
    }
  }
  const auto names = short_names(kernels, longest_name);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].push_back(names[i]);
  return format_text("\nFatbins with no image for {}, and a kernel of each:\n",
                     coverage.device.name) +
         table(rows, "    ") + rest_text(count, rows.size()) + "Why: " + coverage.whole.reason +
         "\n";
}

std::string devices_text(const Survey& survey, std::size_t most_lines) {
  std::vector<Strings> rows = {{"DEVICE", "ARCH", "VERDICT", "ADD", "WHY"}};
  std::string details;
  for (const DeviceCoverage& each : survey.devices) {
    const gpu::Judgement& whole = each.whole;
    const auto word = verdict_word(whole);
    const auto [native, jit, none] = whole.counts;
    const auto why = word == "partial" || word == "excepted"
                         ? format_text("{} of {} fatbins {} no image for it", none,
                                       native + jit + none, none == 1 ? "has" : "have")
                         : whole.reason;
    rows.push_back({each.device.name, gpu::arch_name(each.device.arch), word, whole.add, why});
    if (word != "partial") continue;
    if (contains(survey.required, each.device.name)) {
      details += missing_text(each, most_lines);
    } else {
      rows.back().back() += "; --on lists them";
    }
  }
  return survey.devices.empty() ? "" : "\n" + table(rows) + details;
}

}  // namespace

std::string survey_text(const Survey& survey, const KernelChoice& choice) {
  return head_text(survey, choice) + files_text(survey) + sizes_text(survey) +
         devices_text(survey, choice.most.value_or(usual_lines));
}

std::string rest_text(std::size_t count, std::size_t shown) {
  return count > shown ? format_text("    and {} more; --top N shows N\n", count - shown) : "";
}

}  // namespace hawk::cli
