// Probes measure the group size and `fraction_bits` directly. The other parameters interact, so
// each study's answers are added to the evidence, and the likeliest model that explains all the
// evidence is kept.
#include <algorithm>

#include "modules/tensorcore/formats.hpp"
#include "modules/tensorcore/probes.hpp"
#include "modules/tensorcore/profile_file.hpp"
#include "modules/tensorcore/reference.hpp"
#include "modules/tensorcore/tensors.hpp"
#include "modules/tensorcore/verify.hpp"

namespace hawk::tensorcore {
namespace {

constexpr std::size_t confirming_tiles = 10 * flavour_count;
constexpr int lowest_visible_exponent = -160;

// This is not an Error, so that it is not mistaken for a failure of the black box.
struct Misfit {
  std::string why;
};

// Returns the probes that the formats can hold exactly, with the black box's answers. All probes
// must have the same length.
Probes answered(const BlackBox& box, Probes probes) {
  std::erase_if(probes, [](const Probe& probe) { return !probe.is_exact; });
  if (probes.empty()) return probes;
  std::vector<std::uint32_t> a, b, c;
  for (const Probe& probe : probes) {
    a.insert(a.end(), probe.a.begin(), probe.a.end());
    b.insert(b.end(), probe.b.begin(), probe.b.end());
    c.push_back(probe.c);
  }
  const Probe& first = probes.front();
  const std::size_t count = probes.size(), depth = first.a.size();
  const Tensor d = ask(box, {make_tensor(first.input, {count, 1, depth}, a),
                             make_tensor(first.input, {count, depth, 1}, b),
                             make_tensor(first.output, {count, 1, 1}, c)});
  for (std::size_t i = 0; i < count; ++i) probes[i].answer = d.word(i);
  return probes;
}

double value_of(const Probe& probe) {
  return to_double(probe.output, probe.answer);
}

// A small term is lost exactly where it shares a group with the large pair.
void find_group(const BlackBox& box, Model& model) {
  constexpr int depth = 2 * largest_group;
  const Probe blank(model, depth),
      pair = Probe(blank).put(0, large_exponent).put(1, large_exponent, -1);
  Probes probes;
  probes.push_back(Probe(blank).put(0, small_exponent));
  probes.push_back(Probe(pair).put(Probe::in_c, small_exponent));
  for (int slot = 2; slot < depth; ++slot) probes.push_back(Probe(pair).put(slot, small_exponent));
  probes = answered(box, probes);
  if (value_of(probes[0]) != power_of_two(small_exponent))
    throw Misfit{"it does not return a lone product of 2^" + std::to_string(small_exponent)};

  const auto is_member = [&](int slot) { return slot < 2 || value_of(probes[slot]) == 0; };
  model.scheme = value_of(probes[1]) == 0 ? Scheme::chain : Scheme::split;
  model.group = 0;
  for (int slot = 0; slot < depth; ++slot) model.group += is_member(slot);
  if (model.group > largest_group)
    throw Misfit{"it adds more than " + std::to_string(largest_group) + " products at once"};
  const bool is_split = model.scheme == Scheme::split;
  bool fits = !is_split || model.input == Format::e4m3 || model.input == Format::e5m2;
  for (int slot = 0; slot < depth; ++slot)
    fits &=
        is_member(slot) == (slot < static_cast<int>(step_of(model)) && (!is_split || slot % 4 < 2));
  if (!fits || (is_split && model.group % 2))
    throw Misfit{"it does not add its terms in the order of a chain or a split"};
}

int find_fraction_bits(const BlackBox& box, const Model& model) {
  Probes probes;
  for (int exponent = large_exponent - 1; exponent >= small_exponent; --exponent)
    probes.push_back(beside_large_pair(model, exponent));
  probes = answered(box, probes);
  int kept = 0;
  while (kept < std::ssize(probes) &&
         value_of(probes[kept]) == power_of_two(large_exponent - 1 - kept))
    ++kept;
  if (kept == 0) throw Misfit{"it keeps no bit of a smaller term"};
  return kept;
}

// The usual values come first, so they are chosen when the formats cannot reveal a parameter.
std::vector<Model> candidates(const Model& usual) {
  std::vector<Model> models = {usual};
  const auto vary = [&](auto member, int from, int to) {
    const std::size_t count = models.size();
    for (int value = from; value >= to; --value) {
      const auto typed = static_cast<std::remove_cvref_t<decltype(usual.*member)>>(value);
      for (std::size_t i = 0; i < count && typed != usual.*member; ++i)
        models.emplace_back(Model(models[i])).*member = typed;
    }
  };
  vary(&Model::rounding, 1, 0);
  vary(&Model::result_bits, layout_of(usual.output).fraction_bits, 1);
  vary(&Model::min_exponent, 0, lowest_visible_exponent);
  return models;
}

// A probe that the model fails moves to the front, as the next model is likely to fail it too.
bool explains(const Model& model, Probes& evidence) {
  const auto failed = std::ranges::find_if(evidence, [&](const Probe& probe) {
    return reference_dot(model, probe.a, probe.b, probe.c) != probe.answer;
  });
  if (failed == evidence.end()) return true;
  std::rotate(evidence.begin(), failed, failed + 1);
  return false;
}

Model fit(const BlackBox& box, Model shape) {
  find_group(box, shape);
  Model usual = usual_model(shape.input, shape.output, shape.group, find_fraction_bits(box, shape));
  usual.scheme = shape.scheme;
  const auto models = candidates(usual);
  auto best = models.begin();
  Probes evidence;
  for (const Study& study : studies()) {
    Probes fresh = answered(box, study.make(*best));
    const bool stands = explains(*best, fresh);
    evidence.insert(evidence.begin(), fresh.begin(), fresh.end());
    if (stands) continue;
    const Model before = *best;
    best = std::find_if(best, models.end(), [&](auto& model) { return explains(model, evidence); });
    if (best != models.end()) continue;
    const Probe& odd = fresh.front();
    const Mismatch mismatch{odd.a, odd.b, odd.c, reference_dot(before, odd.a, odd.b, odd.c),
                            odd.answer};
    throw Misfit{study.finding + ("\n" + mismatch_text(before, mismatch))};
  }
  if (const auto first = verify(*best, box, confirming_tiles).first)
    throw Misfit{"it answers every probe as a model would, but not longer sums\n" +
                 mismatch_text(*best, *first)};
  return *best;
}

}  // namespace

Model characterize(const BlackBox& box, Format input, Format output) {
  const Model shape = usual_model(input == Format::fp32 ? Format::tf32 : input, output, 2, 1);
  if (input > Format::e5m2fnuz) {
    throw Error(ErrorKind::usage,
                "the probes need floats of 8 to 32 bits, and not " + std::string(to_string(input)));
  }
  check_model(shape);
  try {
    return fit(box, shape);
  } catch (const Misfit& misfit) {
    // There are no probes for AMD's schemes, so try the built-in models that use them.
    for (const Profile& profile : profiles()) {
      for (const Mode& mode : profile.modes) {
        const Model& model = mode.model;
        if (model.input != shape.input || model.output != output || has_own_rounding(model.scheme))
          continue;
        if (!verify(model, box, confirming_tiles).first) return model;
      }
    }
    throw Error(ErrorKind::check, "no model fits the black box for " +
                                      std::string(to_string(shape.input)) + " to " +
                                      std::string(to_string(output)) + ": " + misfit.why);
  }
}

}  // namespace hawk::tensorcore
