#include <algorithm>

#include "hawk/bundle.hpp"
#include "hawk/tune.hpp"
#include "modules/frontend/routing.hpp"
#include "modules/runtime/function.hpp"
#include "modules/tune/workload.hpp"
#include "python/native/arguments.hpp"
#include "python/native/executors.hpp"
#include "python/native/results.hpp"

namespace hawk::python {
namespace {

void make_request(Request* self, nb::handle name, nb::handle text, const nb::dict& headers,
                  nb::handle values) {
  Request request{.sources = {source_of(name, text)}, .settings = settings_of(values)};
  for (const auto [header, content] : headers) request.headers[text_of(header)] = text_of(content);
  new (self) Request(std::move(request));
}

// A path may be the name of one of the project's kernels.
std::vector<Request> expand(const Request& given, const ContextOptions& options) {
  const Source& source = given.sources.front();
  if (source.bytes || !options.project) return {given};
  auto requests = requests_for(source.name, options.project->kernels);
  for (Request& request : requests) {
    request.headers = given.headers;
    request.settings = given.settings;
  }
  return requests;
}

std::vector<Request> requests_of(nb::handle given, const std::string& link,
                                 const ContextOptions& options) {
  std::vector<Request> requests;
  for (const nb::handle each : given) {
    const auto& request = nb::cast<const Request&>(each);
    if (link.empty()) {
      std::ranges::move(expand(request, options), std::back_inserter(requests));
    } else if (requests.empty()) {
      requests.emplace_back(request).name = link;
    } else {
      requests.front().sources.push_back(request.sources.front());
      requests.front().headers.insert(request.headers.begin(), request.headers.end());
    }
  }
  return requests;
}

nb::tuple build(nb::handle given, nb::handle targets, nb::handle archs, nb::handle link,
                nb::handle out, nb::handle engine) {
  auto around = surroundings_with(engine);
  const auto folder = text_of(out);
  auto requests = requests_of(given, text_of(link), around.options);
  const Choices choices{.targets = texts_of(targets),
                        .archs = texts_of(archs),
                        .is_linked = !text_of(link).empty(),
                        .arch_option = "device_arch",
                        .target_option = "the target"};
  Result result;
  std::optional<Error> failure;
  run_unlocked([&](const BuildOptions& hooks) {
    const auto routed = route(choices, around.context, requests, around.warnings, true);
    for (Request& request : requests) {
      for (const auto& [name, value] : routed) {
        if (value.items().empty()) continue;
        request.settings.erase(replace_all(name, ".", "_"));
        request.settings[name] = value;
      }
    }
    try {
      result = around.context.build(requests, hooks);
    } catch (const BuildError& error) {
      result = error.partial();
      failure = error;
    }
    if (!folder.empty() && !result.artifacts.empty()) bundle::write(result, folder);
  });
  result.warnings.insert(result.warnings.begin(), around.warnings.begin(), around.warnings.end());
  return nb::make_tuple(to_python(result, folder), failure ? to_python(*failure) : nb::none());
}

// The function gets each array as its bytes, its dtype's name and its shape, and None for a value.
std::string call_check(nb::handle check, std::span<const Argument> arguments) {
  const nb::gil_scoped_acquire gil;
  nb::list described;
  for (const Argument& argument : arguments) {
    const auto* array = std::get_if<Array>(&argument);
    if (!array) {
      described.append(nb::none());
      continue;
    }
    nb::list shape;
    for (const auto length : array->shape.lengths()) shape.append(length);
    described.append(nb::make_tuple(nb::bytearray(array->data, array->bytes()),
                                    to_string(array->dtype).c_str(), shape));
  }
  return text_of(check(described));
}

std::map<std::string, Array> expected_of(const Strings& names, const Arguments& answers) {
  std::map<std::string, Array> expected;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto* array = std::get_if<Array>(&answers.all()[i]);
    if (!array)
      throw Error(ErrorKind::usage,
                  "the expected answer for " + quote(names[i]) + " is no contiguous array");
    expected[names[i]] = *array;
  }
  return expected;
}

nb::tuple tune_call(const Request& given, nb::handle kernel, const nb::tuple& objects,
                    nb::handle launch, nb::handle constraint, const nb::dict& expected,
                    nb::handle check, nb::handle engine) {
  const auto around = surroundings_with(engine);
  warn(around.warnings);
  const Arguments arguments(objects, std::nullopt);
  Workload workload{text_of(kernel), std::vector(arguments.all().begin(), arguments.all().end())};
  const nb::tuple answer_objects(expected.values());
  const Arguments answers(answer_objects, std::nullopt);
  TuneOptions tuning{.constraint = constraint_of(constraint),
                     .expected = expected_of(texts_of(expected.keys()), answers),
                     .stream = arguments.stream()};
  if (!check.is_none()) tuning.check = std::bind_front(call_check, check);
  if (!launch.is_none()) {
    const auto options_for = [launch](const Config& config) {
      const nb::gil_scoped_acquire gil;
      return nb::cast<LaunchOptions>(launch(to_python(config)));
    };
    workload.launch = [=](const Config& config) { return options_for(config).launch; };
    tuning.attributes = [=](const Config& config) { return options_for(config).attributes; };
  }
  // If several of the project's kernels have this name, choose the one whose target matches the
  // arrays' device.
  const auto requests = expand(given, around.options);
  const auto target = split(to_string(runtime::device_of(arguments.all())), ":").front();
  const auto fitting = std::ranges::find_if(requests, [&](const Request& each) {
    return requests.size() == 1 || contains(around.context.targets(each), target);
  });
  Tuned tuned;
  run_unlocked([&](const BuildOptions& hooks) {
    tuned = tune(around.context, fitting == requests.end() ? requests.front() : *fitting, workload,
                 hooks, tuning);
  });
  nb::list trials;
  for (const auto& [config, seconds, dropped, reason] : tuned.trials) {
    trials.append(nb::make_tuple(to_python(config), seconds, dropped.c_str(),
                                 to_python(std::string_view(reason))));
  }
  return nb::make_tuple(
      to_python(tuned.config), tuned.origin.c_str(), trials, to_python(tuned.result, ""),
      to_python(std::string_view(tuning::function_in(tuned.result, workload.kernel).name())));
}

}  // namespace

void bind_builds(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<Request>(module, "Request").def("__init__", make_request, any, any, any, any);
  module.def("build", build, any, any, any, any, any, any);
  module.def("tune", tune_call, any, any, any, any, any, any, any, any);
  module.def("load_result", [](nb::handle result) { return load(result_of(result)); });
  module.def("read_bundle",
             [](nb::handle folder) { return to_python(bundle::read(text_of(folder)), ""); });
}

}  // namespace hawk::python
