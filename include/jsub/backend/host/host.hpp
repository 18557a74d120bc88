#pragma once

#include "jsub/backend/events.hpp"
#include "jsub/backend/host/calls.hpp"
#include "jsub/config/profile.hpp"
#include "jsub/plan/capabilities.hpp"
#include "jsub/transport/connection.hpp"

namespace jsub::backend {

/// Picks a backend's text of a bundle.
using BundleText = std::string_view calls::Bundle::*;

/// A machine with a shell and a POSIX disk, which runs the calls in templates/.
/// A call is one of the structs in `calls`, and gets that struct's `Reply`.
class Host {
public:
    Host(config::Profile profile, Events events, plan::Capabilities capabilities, BundleText text,
         transport::Caller caller);

    [[nodiscard]] const config::Profile& profile() const { return profile_; }
    [[nodiscard]] const Events& events() const { return events_; }
    [[nodiscard]] const plan::Capabilities& capabilities() const { return capabilities_; }
    [[nodiscard]] std::string_view text_of(const calls::Bundle& bundle) const { return bundle.*text_; }
    transport::Connection& connection() { return connection_; }

    /// The shell for a call that needs the user's login environment.
    [[nodiscard]] transport::Shell login_shell() const;

    /// The shell for one that needs only the scheduler's commands and rsync.
    [[nodiscard]] transport::Shell fastest_shell() const;

    template <typename Call>
    [[nodiscard]] transport::Request request(const Call& call, transport::Shell shell,
                                             transport::CallOptions options = {}) const {
        const calls::Bundle& bundle = Call::bundle;
        transport::Request request = new_request(bundle, shell, std::move(options));
        call.add_to(request);
        return request;
    }

    /// Gets the login shell for a submit ready now.
    void warm_up();

    transport::Reply send(const transport::Request& request, const std::string& stored_at = {});

    template <typename Call>
    typename Call::Reply run(const Call& call, transport::CallOptions options = {}) {
        return typename Call::Reply(send(request(call, fastest_shell(), std::move(options))));
    }

    template <typename Call>
    typename Call::Reply run_logged_in(const Call& call, transport::CallOptions options = {}) {
        return typename Call::Reply(send(request(call, login_shell(), std::move(options))));
    }

    /// As `run`, for a call that may be repeated if the connection breaks.
    template <typename Call>
    typename Call::Reply query(const Call& call, transport::CallOptions options = {}) {
        return typename Call::Reply(send_twice_if_lost(request(call, fastest_shell(), std::move(options))));
    }

    /// As `query`. The script keeps a copy of itself on the host, which saves later calls a round trip.
    calls::Status::Reply query_status(const calls::Status& call);

    /// The same for a request that loads lib/status. It is sent again only if it has no stream.
    transport::Reply send_keeping_copy(transport::Request request);

    /// Passes what a call streams on to the user.
    [[nodiscard]] transport::CallOptions showing_output() const;

private:
    [[nodiscard]] transport::Request new_request(const calls::Bundle& bundle, transport::Shell shell,
                                                 transport::CallOptions options) const;
    transport::Reply send_twice_if_lost(const transport::Request& request, const std::string& stored_at = {});

    config::Profile profile_;
    Events events_;
    plan::Capabilities capabilities_;
    BundleText text_;
    transport::Caller caller_;
    transport::Connection connection_;
};

}  // namespace jsub::backend
