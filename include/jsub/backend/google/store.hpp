#pragma once

#include "jsub/backend/google/cloud.hpp"
#include "jsub/backend/store.hpp"

namespace jsub::backend::google {

/// The store in a bucket.
class BucketStore final : public Store {
public:
    explicit BucketStore(std::shared_ptr<Cloud> cloud) : cloud_(std::move(cloud)) {}

    StoredRun read_run(const std::string& token) override;
    void fetch_archives(const Strings& names, const fs::path& folder) override;
    void add_archive(const fs::path& file) override;
    std::vector<std::uint64_t> read_log_ends(const Strings& paths, size_t lines, const LogPieceSink& sink) override;
    bool read_logs(const LogQuery& query, const LogPieceSink& sink) override;
    JobResults list_results(const job::Job& job) override;
    ResultFiles find_work_files(const job::Job& job, const Strings& paths) override;
    [[nodiscard]] std::string dataset_path(const std::string& key) const override;
    bool has_dataset(const std::string& key) override;
    void add_dataset(const std::string& key, const fs::path& file, const std::optional<std::string>& name) override;
    void add_hub_dataset(const std::string& key, const HubFiles& wanted) override;
    Amount remove_results(const job::Job& job, const std::vector<job::Job>& cells, const Strings& paths,
                          bool apply) override;
    CleanReport clean(const Strings& trim, const Strings& remove, bool apply) override;

private:
    std::shared_ptr<Cloud> cloud_;
};

}  // namespace jsub::backend::google
