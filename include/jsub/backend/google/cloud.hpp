#pragma once

#include "jsub/backend/google/batch.hpp"
#include "jsub/backend/google/bucket.hpp"
#include "jsub/backend/host/host.hpp"

namespace jsub::backend::google {

/// What the parts of this backend share. docs/architecture.md has the layout of the bucket.
struct Cloud {
    Cloud(config::Profile its_profile, Events its_events);

    config::Profile profile;
    Events events;
    Api api;
    Bucket bucket{api};
    Batch batch{api, profile};

    /// A path under jsub's root.
    [[nodiscard]] std::string path(const std::string& name) const { return profile.root_folder() + '/' + name; }
    [[nodiscard]] std::string archive_path(const std::string& name) const { return path("packs/" + name + ".tar.gz"); }
    [[nodiscard]] std::string state_path(const std::string& token, const std::string& name) const {
        return profile.run_folder(token) + "/state/" + name;
    }

    /// Uploads one file, and reports its progress.
    void send(const fs::path& file, const std::string& to);

    /// A VM is a host with no scheduler, so that backend's scripts serve. `caller` runs them, if they are to be run.
    [[nodiscard]] Host as_host(transport::Caller caller = {}) const;
};

/// By their paths in a run's folder.
using RunContents = std::map<std::string, std::string>;

/// One object has them all. It is gzipped, and each file comes after a line with its name and its length.
std::string pack_run(const RunContents& files);
RunContents unpack_run(std::string_view packed);

/// Each with a NUL after it.
std::string as_fields(const Strings& fields);

/// `clean` spares the archives and builds that have been updated within this time, since a submit may be about to use
/// them.
constexpr std::int64_t seconds_in_use = 3600;

}  // namespace jsub::backend::google
