// hawk.inspect gets the command's JSON, and makes its classes of that.
#include "modules/inspect/json.hpp"
#include "modules/inspect/page.hpp"
#include "python/native/support.hpp"

namespace hawk::python {
namespace {

inspection::Question question_of(const nb::dict& asked) {
  inspection::Question question{
      texts_of(asked["on"]),
      text_of(asked["driver"]),
      {},
      {text_of(asked["kernel"]), texts_of(asked["archs"]), text_of(asked["sort"])}};
  if (!asked["top"].is_none()) question.kernels.most = nb::cast<std::size_t>(asked["top"]);
  return question;
}

nb::object inspect_sources(nb::handle given, const nb::dict& asked, bool is_difference,
                           nb::handle html) {
  std::vector<Source> sources;
  for (const nb::handle each : given) sources.push_back(source_of(each[0], each[1]));
  const auto question = question_of(asked);
  const auto most = question.kernels.most;
  const auto page = text_of(html);
  const auto around = surroundings();
  std::string text;
  std::vector<Warning> warnings;
  run_unlocked([&](const auto&) {
    if (is_difference) {
      const auto [before, after] =
          inspection::survey_both(sources.at(0), sources.at(1), question, around.context);
      text = json_text(inspection::describe(
          inspection::compare(before, after, question.kernels.order), {&before, &after}, most));
      warnings = after.warnings;
      return;
    }
    const auto survey = inspection::survey(sources, question, around.context);
    if (!page.empty()) inspection::write_page(survey, most, page);
    text = json_text(inspection::describe(survey, most));
    warnings = survey.warnings;
  });
  warn(warnings);
  return to_python(std::string_view(text));
}

}  // namespace

void bind_inspection(nb::module_& module) {
  module.def("inspect", inspect_sources);
}

}  // namespace hawk::python
