#pragma once

#include "jsub/backend/events.hpp"
#include "jsub/config/store.hpp"
#include "jsub/transport/connection.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/text.hpp"

namespace jsub::backend {

/// A profile with a connection to its cluster. Its scripts all get the profile's folders, setup lines and scheduler.
class Cluster {
public:
    Cluster(config::Profile profile, Events events);

    [[nodiscard]] const config::Profile& profile() const { return profile_; }
    [[nodiscard]] const Events& events() const { return events_; }

    void warm_up();

    transport::Reply call(transport::Request request);

    /// As `call`, but skips the login shell if this cluster needs none for Slurm's commands and rsync.
    transport::Reply call_plainly(transport::Request request);

    /// As `call_plainly`, for a request that can be repeated if the connection breaks.
    transport::Reply query(const transport::Request& request);

    /// As `query`, but the script keeps a copy of itself on the cluster, which later calls run.
    transport::Reply frequent_query(transport::Request request);

    /// For what is no plain call.
    transport::Connection& connection() { return connection_; }
    void add_profile(transport::Request& request) const;

private:
    config::Profile profile_;
    Events events_;
    transport::Connection connection_;
};

/// Where the laptop keeps what it knows of a cluster.
fs::path cache_folder_of(const config::Profile& profile);

/// Version 0.1.0 named a cache without the port, jump host and ssh config. This moves one that no other profile shares.
void migrate_cache(const config::Config& config, const config::Profile& profile);

/// A cache that cannot be written only costs time later, so this never fails.
void save_to_cache(const fs::path& path, std::string_view bytes);

/// A script's input that is either set or empty.
inline std::string flag(bool is_set) {
    return is_set ? "yes" : "";
}

/// The NUL-ended fields of a section.
Strings fields_of(std::string_view section);

}  // namespace jsub::backend
