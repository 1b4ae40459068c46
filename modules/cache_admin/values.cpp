// Values under callers' own keys. Each is an entry with no inputs, so all that serves builds serves
// it.
#include "hawk/cache.hpp"
#include "hawk/ext.hpp"
#include "util/format.hpp"
#include "util/limits.hpp"
#include "util/machine.hpp"

namespace hawk {
namespace {

void check_size(const char* what, std::size_t size, std::size_t most) {
  if (size <= most) return;
  throw Error(ErrorKind::input,
              format_text("the {} has {} bytes, and may have {} MiB", what, size, most >> 20));
}

class ValueAction : public RecordAction {
 public:
  ValueAction(const RequestContext& context, const std::string& name_space,
              std::string_view own_key)
      : RecordAction(
            {record_type::entry,
             Sha256().add_field("value 1").add_field(name_space).add_field(own_key).finish(),
             std::string(8, '\0')},
            {.max_wait = context.settings().duration("timeout")}, {}, context.cache()),
        context_(context),
        name_space_(name_space) {
    check_size("key", own_key.size(), limits::own_key_bytes);
  }

  std::string title() const override { return "a value of " + name_space_; }

  bool find_here() {
    InputChecker checker(context_.cache(), context_.system);
    return context_.actions().look_up(*this, checker);
  }

  void set(std::string value) {
    Record& made = record.emplace();
    made.blobs.push_back({"value", std::move(value)});
    made.source = name_space_;
    made.stored_at = nanoseconds_since_1970();
  }

  // A value that has been computed is not thrown away for its size.
  bool compute() override {
    set(make());
    if (value().size() <= limits::own_value_bytes) return true;
    context_.warn({"uncacheable", format_text("{} is over {} MiB, and is not stored", title(),
                                              limits::own_value_bytes >> 20)});
    return false;
  }

  std::string& value() { return result().blobs.front().bytes; }

  std::function<std::string()> make;

 private:
  const RequestContext& context_;
  const std::string& name_space_;
};

// One call on a Cache.
class ValueCall {
 public:
  ValueCall(const Context& context, const Settings& settings, const BuildOptions& options = {})
      : session_(context, options), request_{.settings = settings} {}

  void report(std::vector<Warning>* warnings) const {
    if (warnings)
      std::ranges::move(session_.warnings({&request_, 1}), std::back_inserter(*warnings));
  }
  const RequestContext& context() const { return context_; }

 private:
  Session session_;
  const Request request_;
  const ResolvedRequest resolved_ = session_.resolve(request_);
  const RequestContext context_ = session_.context_for(resolved_);
};

}  // namespace

Cache::Cache(Context context, std::string name_space, Settings settings)
    : context_(std::move(context)),
      name_space_(std::move(name_space)),
      settings_(std::move(settings)) {
  if (name_space_.empty() || name_space_.size() > limits::name_bytes) {
    throw Error(ErrorKind::usage, format_text("a cache's namespace must have from 1 to {} bytes",
                                              limits::name_bytes));
  }
}

std::optional<std::string> Cache::get(std::string_view key, std::vector<Warning>* warnings) const {
  ValueCall call(context_, settings_);
  ValueAction action(call.context(), name_space_, key);
  if (!action.find_here()) call.context().actions().fetch(std::array<Action*, 1>{&action}, true);
  call.report(warnings);
  return action.record ? std::optional(std::move(action.value())) : std::nullopt;
}

void Cache::put(std::string_view key, std::string_view value,
                std::vector<Warning>* warnings) const {
  check_size("value", value.size(), limits::own_value_bytes);
  ValueCall call(context_, settings_);
  ValueAction action(call.context(), name_space_, key);
  action.set(std::string(value));
  call.context().actions().publish(action);
  call.report(warnings);
}

std::string Cache::get_or_compute(std::string_view key, const std::function<std::string()>& compute,
                                  const BuildOptions& options,
                                  std::vector<Warning>* warnings) const {
  ValueCall call(context_, settings_, options);
  ValueAction action(call.context(), name_space_, key);
  action.make = compute;
  if (!action.find_here()) call.context().actions().get_or_compute(action);
  call.report(warnings);
  return std::move(action.value());
}

}  // namespace hawk
