#pragma once

#include "jsub/backend/host/host.hpp"
#include "jsub/backend/host/sync_call.hpp"
#include "jsub/backend/sessions.hpp"
#include "jsub/util/files.hpp"

namespace jsub::backend {

/// Enters jobs by a step that the host starts in them.
class HostSessions : public Sessions {
public:
    explicit HostSessions(std::shared_ptr<Host> host) : host_(std::move(host)) {}

    void expect(const SessionRequest& session) override;
    std::optional<ReadyTask> await(const LiveTask& task, bool wants_jupyter) override;
    int enter(const LiveTask& task, const SessionRequest& session) override;
    bool interrupt(const LiveTask& task, const SessionRequest& session) override;
    SyncOutcome sync(const LiveTask& task, const Edits& edits) override;
    std::optional<std::string> relay(const LiveTask& task, std::uint16_t port, const Fd& listener,
                                     const TunnelEvents& events) override;

private:
    [[nodiscard]] SessionFile file_to_carry(const LiveTask& task) const;

    std::shared_ptr<Host> host_;
    /// An expected session on a terminal, and whether another call has carried its file along.
    std::optional<SessionRequest> expected_;
    bool has_carried_file_ = false;
};

}  // namespace jsub::backend
