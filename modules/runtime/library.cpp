#include <algorithm>

#include "gpu/read/interface.hpp"
#include "hawk/bundle.hpp"
#include "modules/runtime/function.hpp"
#include "util/text.hpp"

namespace hawk::runtime {

// One artifact's code for one target.
struct Binary {
  std::string artifact;
  Device::Target target;
  std::shared_ptr<Code> code;
  std::vector<gpu::Variable> variables;
};

}  // namespace hawk::runtime

namespace hawk {

using runtime::Binary;
using runtime::Form;

namespace {

// A name expression such as &table<float> is listed among the entry's kernels.
void move_named_variables(std::vector<Form>& forms, std::vector<gpu::Variable>& variables) {
  std::erase_if(forms, [&](const Form& form) {
    const auto named = std::ranges::find(variables, form.kernel.symbol, &gpu::Variable::symbol);
    if (named == variables.end()) return false;
    variables.push_back({form.kernel.name, named->symbol, named->bytes});
    return true;
  });
}

Strings sorted_once(Strings names) {
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

const std::string& name_in_source(const Form& form) {
  return form.signature ? form.signature->name : form.kernel.name;
}

// Throws an error that gives the reason if the entry cannot be loaded.
std::shared_ptr<runtime::Code> code_of(const std::string& title, Device::Target target,
                                       Entry entry) {
  const auto loadable = runtime::loadable_outputs(target);
  if (!contains(loadable, entry.emit)) {
    throw Error(ErrorKind::usage, "its output is " + quote(entry.emit) + "; set " +
                                      runtime::target_name(target) + ".emit to " +
                                      loadable.front());
  }
  if (entry.binary.empty()) throw Error(ErrorKind::usage, "it was only explained, and not built");
  return target == Device::host ? runtime::host_code(title, std::move(entry))
                                : runtime::gpu_code(title, entry);
}

void add_signatures(std::vector<Form>& forms, std::string_view image) {
  Strings variables;
  for (const Form& form : forms)
    variables.push_back(std::string(runtime::signature_prefix) + form.kernel.symbol);
  const auto texts = gpu::text_variables(image, variables);
  Strings unneeded;
  for (std::size_t i = 0; i < forms.size(); ++i) {
    if (texts[i].empty()) continue;
    unneeded.push_back(forms[i].signature.emplace(runtime::parse_signature(texts[i])).name +
                       "_f64");
  }
  std::erase_if(forms, [&](const Form& form) {
    return !form.signature && contains(unneeded, form.kernel.symbol);
  });
}

// A binary that cannot be loaded does not prevent the use of the others.
std::vector<Form> forms_in(const std::string& artifact, Device::Target target, Entry entry,
                           std::vector<Binary>& binaries) {
  std::vector<Form> forms;
  for (const Kernel& kernel : entry.kernels) {
    const auto is_same = [&](const Form& form) { return form.kernel.symbol == kernel.symbol; };
    if (std::ranges::none_of(forms, is_same)) forms.push_back({artifact, target, kernel});
  }
  const auto title = artifact + " (" + runtime::target_name(target) + ")";
  try {
    const auto code = code_of(title, target, std::move(entry));
    add_signatures(forms, code->image());
    auto variables = gpu::variables_in(code->image());
    move_named_variables(forms, variables);
    for (Form& form : forms) form.code = code;
    binaries.push_back({artifact, target, code, std::move(variables)});
  } catch (const Error& error) {
    for (Form& form : forms) form.why_unloadable = "cannot load " + title + ": " + error.what();
  }
  return forms;
}

Strings names_of(const std::vector<Form>& forms) {
  Strings names;
  for (const Form& form : forms) names.push_back(name_in_source(form));
  return sorted_once(std::move(names));
}

void check_distinct(const std::vector<Form>& forms, std::string_view name) {
  for (const Form& form : forms) {
    const Form& first = *std::ranges::find(forms, form.target, &Form::target);
    if (first.artifact != form.artifact) {
      throw Error(ErrorKind::usage, "both " + quote(first.artifact) + " and " +
                                        quote(form.artifact) + " have a kernel " + quote(name) +
                                        "; name the artifact too");
    }
    if (&first != &form && !form.signature) {
      throw Error(ErrorKind::usage, quote(name) + " is overloaded; ask for a symbol, such as " +
                                        quote(first.kernel.symbol) + " or " +
                                        quote(form.kernel.symbol));
    }
  }
}

}  // namespace

struct Library::State {
  std::vector<Form> forms;
  std::vector<Binary> binaries;
};

Library::Library(Result result) {
  const auto state = std::make_shared<State>();
  for (Artifact& artifact : result.artifacts) {
    for (const auto target : {Device::host, Device::cuda, Device::hip}) {
      const auto entry = artifact.entries.find(runtime::target_name(target));
      if (entry == artifact.entries.end()) continue;
      std::ranges::move(forms_in(artifact.name, target, std::move(entry->second), state->binaries),
                        std::back_inserter(state->forms));
    }
  }
  state_ = state;
}

Function Library::function(std::string_view name, std::string_view artifact) const {
  const auto those = [&](const auto& matches) {
    std::vector<Form> found;
    for (const Form& form : state_->forms) {
      if ((artifact.empty() || form.artifact == artifact) && matches(form)) found.push_back(form);
    }
    return found;
  };
  auto forms = those(
      [&](const Form& form) { return name_in_source(form) == name || form.kernel.symbol == name; });
  if (forms.empty()) {
    forms = those([&](const Form& form) { return form.artifact == name; });
    if (names_of(forms).size() > 1) forms.clear();
  }
  if (forms.empty()) {
    // The portable kernels of a binary that cannot be loaded are known only by their symbols.
    for (const Form& form : those([](const Form& each) { return !each.code; })) {
      if (form.kernel.symbol.starts_with(name)) throw Error(ErrorKind::usage, form.why_unloadable);
    }
    if (contains(variables(), name)) {
      throw Error(ErrorKind::usage, quote(name) + " is a variable, and no kernel");
    }
    const auto known = names_of(those([](const Form&) { return true; }));
    throw Error(ErrorKind::usage,
                "there is no kernel " + quote(name) +
                    (artifact.empty() ? "" : " in " + quote(artifact)) +
                    (known.empty() ? ", nor any other"
                                   : "; did you mean " + quote(nearest(name, known)) + "?"));
  }
  check_distinct(forms, name);
  return Function(std::make_shared<Function::State>(std::string(name), std::move(forms)));
}

std::vector<std::string> Library::names() const {
  return names_of(state_->forms);
}

Array Library::variable(std::string_view name, const Device& device,
                        std::string_view artifact) const {
  const auto is_it = [&](const gpu::Variable& each) {
    return each.name == name || each.symbol == name;
  };
  const Binary* owner = nullptr;
  for (const Binary& binary : state_->binaries) {
    if (binary.target != device.target || std::ranges::none_of(binary.variables, is_it)) continue;
    if (!artifact.empty() && binary.artifact != artifact) continue;
    if (owner) {
      throw Error(ErrorKind::usage, "both " + quote(owner->artifact) + " and " +
                                        quote(binary.artifact) + " have a variable " + quote(name) +
                                        "; name the artifact too");
    }
    owner = &binary;
  }
  if (!owner) {
    const auto known = variables();
    const bool is_misspelt = !known.empty() && !contains(known, name);
    throw Error(ErrorKind::usage,
                "there is no variable " + quote(name) + " for " + to_string(device) +
                    (artifact.empty() ? "" : " in " + quote(artifact)) +
                    (is_misspelt ? "; did you mean " + quote(nearest(name, known)) + "?" : ""));
  }
  const auto memory = owner->code->find(*std::ranges::find_if(owner->variables, is_it), device);
  return Array::of(memory.data(), memory.size(), device);
}

std::vector<std::string> Library::variables() const {
  Strings names;
  for (const Binary& binary : state_->binaries) {
    for (const auto& variable : binary.variables) names.push_back(variable.name);
  }
  return sorted_once(std::move(names));
}

Library load(Result result) {
  return Library(std::move(result));
}

Library load(const std::filesystem::path& bundle) {
  return Library(bundle::read(bundle));
}

}  // namespace hawk
