#include "cli/commands.hpp"
#include "cli/inspect_text.hpp"
#include "modules/inspect/json.hpp"
#include "modules/inspect/page.hpp"

namespace hawk::cli {
namespace {

void report_checks(const inspection::Survey& survey, Report& report) {
  report.warn(survey.warnings);
  report.error = inspection::failure_of(survey);
}

void report_difference(const std::vector<Source>& sources, const inspection::Question& question,
                       const Invocation& invocation, Report& report) {
  if (sources.size() != 2)
    throw Error(ErrorKind::usage, "--diff takes two files: the old and the new");
  const auto [before, after] =
      inspection::survey_both(sources[0], sources[1], question, invocation.context);
  const auto difference = inspection::compare(before, after, question.kernels.order);
  if (invocation.options.json) {
    report.json = inspection::describe(difference, {&before, &after}, question.kernels.most);
  } else {
    report.text = difference_text(difference, {&before, &after}, question.kernels.most);
  }
  report_checks(after, report);
}

}  // namespace

void run_inspect(const Invocation& invocation, Report& report) {
  const Options& options = invocation.options;
  const InspectFlags& flags = options.inspect;
  const inspection::Question question{flags.devices,
                                      flags.driver,
                                      flags.except,
                                      {flags.kernel, options.archs, flags.sort, flags.top}};
  std::vector<Source> sources;
  for (const auto& name : options.inputs) sources.push_back({name});
  if (flags.diff) return report_difference(sources, question, invocation, report);

  const auto survey = inspection::survey(sources, question, invocation.context);
  if (!flags.html.empty()) inspection::write_page(survey, flags.top, flags.html);
  if (options.json) {
    report.json = inspection::describe(survey, flags.top);
  } else {
    report.text = survey_text(survey, question.kernels);
  }
  report_checks(survey, report);
}

}  // namespace hawk::cli
