#include "modules/cluster/admin.hpp"

#include "modules/cluster/cluster.hpp"

namespace hawk::cluster {

void end_pause(const Context& context) {
  Session session(context);
  const auto request = session.resolve({});
  if (Cluster* cluster = Cluster::of(session.context_for(request)))
    cluster->health().note_success();
}

}  // namespace hawk::cluster
