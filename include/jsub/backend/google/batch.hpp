#pragma once

#include "jsub/backend/google/api.hpp"
#include "jsub/config/profile.hpp"

namespace jsub::backend::google {

/// What Batch says of one task.
struct BatchTask {
    /// PENDING, ASSIGNED, RUNNING, SUCCEEDED, FAILED or UNEXECUTED.
    std::string state;
    /// The latest that any of its attempts has had.
    std::optional<int> exit_code = {};
};

struct BatchJob {
    /// As Batch names it, or GONE once it has no record.
    std::string state;
    std::int64_t updated = 0;
    /// Oldest first.
    Strings events = {};
    /// By Batch's index. It is empty unless they have been asked for.
    std::map<size_t, BatchTask> tasks = {};

    [[nodiscard]] bool has_ended() const {
        return is_among(state, Strings{"SUCCEEDED", "FAILED", "CANCELLED", "GONE"});
    }
    [[nodiscard]] bool is_ending() const { return state.ends_with("_IN_PROGRESS"); }
};

std::string format_batch_job(const BatchJob& job);
BatchJob parse_batch_job(std::string_view text);

/// Google Cloud Batch, and the secrets of its jobs. A run's token names both.
class Batch {
public:
    Batch(Api& api, const config::Profile& profile) : api_(api), profile_(profile) {}

    /// However often it is called for a token, there is one job.
    void create(const std::string& token, const Json& job);
    BatchJob find(const std::string& token);
    std::map<size_t, BatchTask> list_tasks(const std::string& token);
    /// Batch then deletes the job's VMs.
    void cancel(const std::string& token);

    /// Only the VMs' service account may read them, until they expire. Returns the secret's name.
    std::string store_secrets(const std::string& token, const Strings& secrets, std::chrono::seconds lifetime);
    void remove_secrets(const std::string& token);

private:
    [[nodiscard]] std::string jobs_path() const;

    Api& api_;
    const config::Profile& profile_;
};

/// `jsub-TOKEN`
std::string batch_name(const std::string& token);

/// The account that a project's VMs have by default.
std::string service_account_of(const std::string& project_number);

}  // namespace jsub::backend::google
