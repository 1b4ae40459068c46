#pragma once

#include "modules/tune/shapes.hpp"
#include "modules/tune/space.hpp"
#include "modules/tune/subject.hpp"

namespace hawk::tuning {

/// The keys under which a search's winner is stored.
class SearchKeys {
 public:
  SearchKeys(const Context& context, const RequestContext& resolved, const Subject& subject,
             const Space& space);

  /// Which lengths share the winner of a new search.
  Sharing sharing() const;
  Digest current(Sharing sharing) const { return key_of(of_default_, shapes(sharing), false); }
  /// The key of the winners for all lengths, which is that of no single winner.
  Digest of_all_lengths() const {
    return key_of(of_default_, "all " + shapes(Sharing::any), false);
  }
  /// Visits the keys that an earlier hawk or plugin may have used, the latest first, until `visit`
  /// returns true.
  void visit_earlier(const std::function<bool(const Digest&, Sharing)>& visit) const;

 private:
  Entry explain_default(Request request, PipelineOptions earlier = {}) const;
  std::string shapes(Sharing sharing) const;
  std::string further_terms() const;
  Digest key_of(const Entry& of_default, const std::string& shapes, bool is_earlier) const;

  const Context& context_;
  const RequestContext& resolved_;
  const Subject& subject_;
  const Space& space_;
  const std::string space_identity_;
  const Entry of_default_;
};

}  // namespace hawk::tuning
