#include "modules/fastpath/self_check.hpp"

#include "modules/fastpath/artifact_fields.hpp"

namespace hawk::fastpath {

bool checks_fast_hits(const Environment& environment) {
  return !environment.find("HAWK_CHECK_FAST_PATH").value_or("").empty();
}

std::string compare_with_long_way(const Context& context, const Request& request,
                                  const Artifact& fast, const BuildInputs* fast_inputs) try {
  Session session(context);
  // A fast hit that lists no inputs may rightly overlook an edit in an immutable folder.
  if (!fast_inputs && !session.resolve(request).versions.empty()) return {};
  BuildInputs inputs;
  const auto result = run_pipeline(session, {&request, 1}, {Goal::look_up, &inputs});
  if (result.artifacts.empty()) return "the long way misses";
  if (encode_artifact(result.artifacts.front()) != encode_artifact(fast)) {
    return "the long way gives another result";
  }
  const bool has_same_inputs = !fast_inputs || (inputs.files == fast_inputs->files &&
                                                inputs.missing == fast_inputs->missing);
  return has_same_inputs ? "" : "the long way lists other inputs";
} catch (const Error& error) {
  return std::string("the long way fails: ") + error.what();
}

}  // namespace hawk::fastpath
