//   trial := 1:config_item* 2:picoseconds 3:dropped 4:reason
//
// The cache holds trials too, so their tags never change.
#include "modules/tune/job.hpp"

#include "gpu/bytes.hpp"
#include "modules/tune/space.hpp"
#include "util/fields.hpp"

namespace hawk::tuning {
namespace {

constexpr double picoseconds_per_second = 1e12;

template <class T>
std::string raw(const T& value) {
  std::string bytes;
  gpu::append(bytes, value);
  return bytes;
}

template <class T>
T from_raw(const FieldReader& field) {
  return gpu::load<T>(field.text(), 0, "a job");
}

}  // namespace

std::string encode(const Job& job) {
  FieldWriter out;
  out.text('k', job.kernel).text('l', raw(job.launch)).text('A', raw(job.attributes));
  out.text('d', job.driver)
      .text('t', job.tolerance)
      .number('r', job.records)
      .number('T', job.is_timed);
  for (const auto position : job.compared) out.number('c', position);
  for (const auto set : job.sets) out.text('S', raw(set));
  for (const auto block : job.blocks) out.number('b', block);
  for (const Argument& argument : job.arguments) {
    if (const auto* value = std::get_if<Bytes>(&argument)) {
      out.text(value->is_typed ? 'v' : 'n', value->bytes + static_cast<char>(value->kind));
      out.text('s', raw(value->shape));
    } else {
      out.text('a', raw(std::get<Array>(argument)));
    }
  }
  return out.take();
}

Job decode_job(std::string_view bytes) {
  Job job;
  for (FieldReader field(bytes); field.next();) {
    const auto tag = field.tag();
    const auto text = field.text();
    if (tag == 'k') job.kernel = text;
    if (tag == 'l') job.launch = from_raw<Launch>(field);
    if (tag == 'A') job.attributes = from_raw<LaunchAttributes>(field);
    if (tag == 'd') job.driver = text;
    if (tag == 't') job.tolerance = text;
    if (tag == 'r') job.records = field.number();
    if (tag == 'T') job.is_timed = field.number();
    if (tag == 'c') job.compared.push_back(field.number());
    if (tag == 'S') job.sets.push_back(from_raw<DataSet>(field));
    if (tag == 'b') job.blocks.push_back(field.number());
    if (tag == 'a') job.arguments.emplace_back(from_raw<Array>(field));
    if (tag == 's') std::get<Bytes>(job.arguments.back()).shape = from_raw<Shape>(field);
    if (tag != 'v' && tag != 'n') continue;
    job.arguments.emplace_back(
        Bytes{{text.begin(), text.end() - 1}, static_cast<DType::Kind>(text.back()), tag == 'v'});
  }
  return job;
}

std::string encode(const Trial& trial) {
  FieldWriter out;
  for (const auto& item : to_items(trial.config)) out.text(1, item);
  out.number(2, static_cast<std::uint64_t>(std::min(trial.seconds, 1e7) * picoseconds_per_second));
  return out.text(3, trial.dropped).text(4, trial.reason).take();
}

Trial decode_trial(std::string_view bytes) {
  Trial trial;
  for (FieldReader field(bytes); field.next();) {
    if (field.tag() == 1) trial.config.merge(config_of({std::string(field.text())}));
    if (field.tag() == 2)
      trial.seconds = static_cast<double>(field.number()) / picoseconds_per_second;
    if (field.tag() == 3) trial.dropped = field.text();
    if (field.tag() == 4) trial.reason = field.text();
  }
  return trial;
}

}  // namespace hawk::tuning
