#include "gpu/run/judge.hpp"

#include <algorithm>
#include <utility>

#include "gpu/run/rules.hpp"

namespace hawk::gpu {
namespace {

using enum Judgement::Verdict;
using Role = Fatbin::Role;
using Fatbins = std::vector<const Fatbin*>;

class Judge {
 public:
  Judge(const Arch& device, const Driver* driver) : device_(device), driver_(driver) {}

  // A fatbin that is `device_linked` may be linked again from `inputs`.
  Judgement of_all(const Fatbins& fatbins, const Fatbins& inputs) const {
    std::vector<Judgement> all;
    for (const Fatbin* fatbin : fatbins) {
      all.push_back(of_one(*fatbin));
      if (all.back().verdict != none || fatbin->role != Role::device_linked || inputs.empty())
        continue;
      all.back() = of_all(inputs, {});
      if (all.back().verdict == none) continue;
      all.back() = {jit, all.back().image,
                    "the driver compiles and links the relocatable code when it is first loaded",
                    arch_to_add()};
    }
    // A fatbin that the user has not excepted says more.
    const auto badness = [&](const Judgement& each) {
      return std::pair(each.verdict, !fatbins[&each - all.data()]->is_excepted);
    };
    const auto worst = std::ranges::max_element(all, {}, badness);
    Judgement whole{worst->verdict, worst->image, worst->reason, worst->add};
    for (std::size_t i = 0; i < all.size(); ++i) {
      ++whole.counts.at(all[i].verdict);
      if (all[i].verdict == none) whole.missing.push_back(fatbins[i]);
      if (all[i].verdict != none) whole.used.insert(all[i].image);
    }
    if (const auto alike = whole.counts.at(whole.verdict); alike < all.size()) {
      whole.reason = "in " + std::to_string(alike) + " of " + std::to_string(all.size()) +
                     " fatbins" + which(*fatbins[worst - all.begin()], alike) + ", " + whole.reason;
      if (whole.verdict == none) whole.reason += "; that is safe only if it never uses them there";
    }
    return whole;
  }

  // Returns the arch to suggest. For AMD it leaves the features unset, unless an existing image for
  // the processor sets them, since a bundle cannot mix the two forms.
  std::string arch_to_add(const Image* nearest = nullptr) const {
    const auto* device = std::get_if<AmdArch>(&device_);
    if (!device) return arch_name(device_);
    AmdArch arch{device->processor};
    const auto* other = nearest ? std::get_if<AmdArch>(&nearest->arch) : nullptr;
    if (other && other->processor == arch.processor) {
      if (other->sramecc) arch.sramecc = device->sramecc.value_or(true);
      if (other->xnack) arch.xnack = device->xnack.value_or(false);
    }
    return arch.name();
  }

 private:
  static std::string which(const Fatbin& fatbin, std::size_t alike) {
    if (fatbin.member.empty() && fatbin.kernel.empty()) return {};
    return (alike == 1 ? " (that " : " (such as that ") +
           (fatbin.member.empty() ? "with " + quote(fatbin.kernel.substr(0, 80))
                                  : "of " + quote(fatbin.member)) +
           ")";
  }

  Judgement of_one(const Fatbin& fatbin) const {
    // Images that fit rank first, in the order in which a driver would try them.
    const auto rank = [&](const Image& image) {
      const bool fits = why_unfit(image.arch, device_).empty();
      return std::tuple(!fits, fits && !refusal(image).empty(), fits && needs_jit(image.arch),
                        distance(image.arch, device_));
    };
    const Image& best = *std::ranges::min_element(fatbin.images, {}, rank);
    const auto name = arch_name(best.arch);
    if (distance(best.arch, device_) == unrelated) {
      return {none, "", "no image is for " + arch_to_add() + ", and AMD has no fallback",
              arch_to_add()};
    }
    if (const auto why = why_unfit(best.arch, device_); !why.empty()) {
      const auto* lead = fatbin.images.size() == 1 ? "" : "no image fits: the nearest, ";
      return {none, "", lead + name + (*lead ? ", " : " ") + why, arch_to_add(&best)};
    }
    if (const auto why = refusal(best); !why.empty()) {
      if (driver_->takes_machine_code_beside(best)) return {none, "", why, arch_to_add()};
      return {none, "", why + "; upgrade the driver, or build with " + driver_->toolkit()};
    }
    if (!needs_jit(best.arch)) return {native, name, name + " is machine code that it runs"};
    return {jit, name, "the driver compiles " + name + " when it is first loaded", arch_to_add()};
  }

  std::string refusal(const Image& image) const {
    return driver_ ? driver_->too_old_for(image) : "";
  }

  const Arch& device_;
  const Driver* driver_;
};

bool is_for(const Fatbin& fatbin, const Arch& device) {
  return std::ranges::any_of(
      fatbin.images, [&](const Image& image) { return image.arch.index() == device.index(); });
}

}  // namespace

bool Judgement::passes() const {
  return counts[native] + counts[jit] > 0 && std::ranges::all_of(missing, &Fatbin::is_excepted);
}

Judgement judge(const std::vector<Fatbin>& fatbins, const Arch& device,
                const std::optional<Driver>& driver) {
  const auto* nvidia = std::get_if<CudaArch>(&device);
  const Judge judge(device, nvidia && driver ? &*driver : nullptr);
  const bool is_linked = std::ranges::count(fatbins, Role::device_linked, &Fatbin::role) > 0;
  Fatbins loaded, inputs;
  for (const Fatbin& fatbin : fatbins) {
    if (!is_for(fatbin, device)) continue;
    (is_linked && fatbin.role == Role::relocatable ? inputs : loaded).push_back(&fatbin);
  }
  if (loaded.empty()) {
    return {none, "", std::string("it holds no code for ") + (nvidia ? "NVIDIA" : "AMD") + " GPUs",
            judge.arch_to_add()};
  }
  if (auto why = nvidia && driver ? driver->too_old_for(*nvidia) : ""; !why.empty()) {
    return {none, "", std::move(why)};
  }
  // nvcc adds an empty fatbin without PTX to everything that it links.
  const bool is_all_empty = std::ranges::all_of(loaded, &Fatbin::is_empty);
  std::erase_if(loaded, [&](const Fatbin* fatbin) { return fatbin->is_empty && !is_all_empty; });
  auto judgement = judge.of_all(loaded, inputs);
  if (is_all_empty) judgement.reason += "; but hawk sees no kernel or variable in it";
  return judgement;
}

}  // namespace hawk::gpu
