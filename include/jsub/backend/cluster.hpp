#pragma once

#include <memory>

#include "jsub/backend/environments.hpp"
#include "jsub/backend/files.hpp"
#include "jsub/backend/runner.hpp"
#include "jsub/backend/sessions.hpp"
#include "jsub/backend/site.hpp"
#include "jsub/backend/store.hpp"
#include "jsub/config/profile.hpp"
#include "jsub/plan/capabilities.hpp"
#include "jsub/transport/request.hpp"
#include "jsub/util/text.hpp"

namespace jsub::backend {

/// The parts that a backend consists of.
struct Backend {
    std::unique_ptr<Runner> runner;
    std::unique_ptr<Store> store;
    std::unique_ptr<Files> files;
    std::unique_ptr<Environments> environments;
    std::unique_ptr<Site> site;
    std::unique_ptr<Sessions> sessions;
};

/// A profile, with the backend that it names. It connects when it is first used.
/// One thread at a time may use it; several clusters may be used side by side.
class Cluster {
public:
    /// A test may give a `caller`, which then answers in place of the host.
    Cluster(config::Profile profile, Events events, const transport::Caller& caller = {});

    [[nodiscard]] const config::Profile& profile() const { return profile_; }
    [[nodiscard]] const Events& events() const { return events_; }
    [[nodiscard]] const plan::Capabilities& capabilities() const { return capabilities_; }

    [[nodiscard]] Runner& runner() const { return *backend_.runner; }
    [[nodiscard]] Store& store() const { return *backend_.store; }
    [[nodiscard]] Files& files() const { return *backend_.files; }
    [[nodiscard]] Environments& environments() const { return *backend_.environments; }
    [[nodiscard]] Site& site() const { return *backend_.site; }

    /// Throws if the backend has none.
    [[nodiscard]] Sessions& sessions() const;

private:
    config::Profile profile_;
    Events events_;
    plan::Capabilities capabilities_;
    Backend backend_;
};

/// Needs no connection.
plan::Capabilities capabilities_of(const config::Profile& profile);

/// The first argument with which rsync runs jsub as its remote shell.
constexpr std::string_view transport_command = "--rsync-transport";

/// Acts as that remote shell, given the arguments that follow and rsync's three streams.
int serve_transport(const Strings& arguments, const std::array<int, 3>& streams);

/// If `verb` is the argument with which jsub runs itself to keep a shell waiting, does that and returns its status.
std::optional<int> keep_shell_if_asked(std::string_view verb);

}  // namespace jsub::backend
