#include "jsub/cli/views/json.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

#include "jsub/cli/views/jobs.hpp"
#include "jsub/cli/views/json_parts.hpp"
#include "jsub/config/settings.hpp"
#include "jsub/slurm/pools.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::cli {
namespace {

// Writes a list as `format_json` would, but holds only a few of its members at a time.
class ListWriter {
public:
    explicit ListWriter(const Sink& sink) : sink_(sink) {}

    void add(const Json& member) {
        constexpr size_t piece_size = 1 << 16;
        text_ += std::exchange(is_empty_, false) ? "\n  " : ",\n  ";
        text_ += replace_all(trim(format_json(member)), "\n", "\n  ");
        if (text_.size() >= piece_size) sink_(std::exchange(text_, {}));
    }

    void close() { sink_(text_ + (is_empty_ ? "]\n" : "\n]\n")); }

private:
    const Sink& sink_;
    std::string text_ = "[";
    bool is_empty_ = true;
};

Json capacity_json(const slurm::Capacity& capacity) {
    return {{"free", capacity.free}, {"used", capacity.used}, {"total", capacity.total}};
}

Json node_json(const slurm::Node& node) {
    Json gpus = Json::object();
    for (const auto& [type, capacity] : node.gpus) gpus[type.empty() ? "gpu" : type] = capacity_json(capacity);
    return {{"name", node.name},
            {"state", node.state},
            {"takes_jobs", node.takes_jobs},
            {"reason", text_or_null(node.reason)},
            {"cpus", capacity_json(node.cpus)},
            {"memory_mib", capacity_json(node.memory)},
            {"gpus", gpus},
            {"partitions", node.partitions},
            {"features", node.features}};
}

Json qos_json(const slurm::Qos& qos, bool is_default) {
    return {{"name", qos.name},
            {"default", is_default},
            {"time_limit", seconds_or_null(qos.caps.time)},
            {"per_job", qos.caps.per_job},
            {"per_node", qos.caps.per_node},
            {"per_user", qos.caps.per_user},
            {"per_account", qos.caps.per_account},
            {"for_everyone", qos.caps.in_group},
            {"at_least", qos.caps.least},
            {"jobs_per_user", value_or_null(qos.jobs_per_user)}};
}

Json queued_json(const ops::Submitted& job, const std::string& cluster) {
    return {{"id", job.id},
            {"name", job.plan.name},
            {"cluster", cluster},
            {"log", job.log},
            {"workdir", job.plan.work_folder}};
}

Json series_json(const job::Series& series) {
    Json points = Json::array();
    for (const job::Point& point : series) points.push_back({point.time, std::round(point.value * 100) / 100});
    return points;
}

Json setting_value(const std::string& key, const Strings& values) {
    return key == "setup" ? Json(values) : values.empty() ? Json() : Json(values.front());
}

}  // namespace

std::string profiles_json(const std::vector<config::Profile>& profiles, const std::string& default_name) {
    Json list = Json::array();
    for (const config::Profile& profile : profiles) {
        Json settings = Json::object();
        for (const auto& [key, values] : config::given_settings(profile)) settings[key] = setting_value(key, values);
        if (!profile.name.empty())
            list.push_back({{"name", profile.name}, {"default", profile.name == default_name}, {"settings", settings}});
    }
    return format_json(list);
}

std::string setting_json(const std::string& key, const Strings& values) {
    return format_json(setting_value(key, values));
}

std::string preview_json(const ops::Preview& preview) {
    Strings paths;
    for (const snapshot::File& file : preview.to_send) paths.push_back(file.path);
    Json jobs = Json::array();
    for (const ops::PreviewedJob& job : preview.jobs)
        jobs.push_back({{"name", job.plan.name}, {"script", job.script}, {"installs", text_or_null(job.installs)}});
    Json result = preview.jobs.front().plan.spec.key.empty() ? jobs.front() : Json{{"jobs", jobs}};
    if (const auto& rental = preview.jobs.front().rental) result["request"] = Json::parse(rental->request);
    result["send"] = paths;
    return format_json(result);
}

std::string submitted_json(const ops::Submitted& job, const std::string& cluster) {
    Json result = queued_json(job, cluster);
    result.update({{"sent_files", job.sent.files}, {"sent_bytes", job.sent.bytes}});
    return format_json(result);
}

std::string submitted_json(const ops::SubmittedPipeline& pipeline, const std::string& cluster) {
    Json jobs = Json::array();
    for (const ops::Submitted& job : pipeline.jobs) jobs.push_back(queued_json(job, cluster));
    const backend::Amount& sent = pipeline.jobs.back().sent;
    return format_json({{"id", pipeline.id},
                        {"name", pipeline.name},
                        {"cluster", cluster},
                        {"jobs", jobs},
                        {"sent_files", sent.files},
                        {"sent_bytes", sent.bytes}});
}

std::string tunnel_json(const std::string& id, const std::string& url, std::uint16_t port, std::uint16_t job_port) {
    return format_json({{"id", id}, {"url", url}, {"port", port}, {"job_port", job_port}});
}

void write_jobs_json(const std::vector<ClusterJobs>& groups, bool each_task, const Sink& sink) {
    ListWriter list(sink);
    for (const auto& [cluster, jobs] : groups) {
        for (const job::Job& job : jobs) {
            if (!is_folded(job, each_task)) {
                for (const job::Task& task : job.tasks) list.add(task_json(job, task, job.id_of(task), cluster));
                continue;
            }
            list.add(folded_json(job, cluster));
        }
    }
    list.close();
}

std::string jobs_json(const std::vector<ClusterJobs>& groups, bool each_task) {
    std::string text;
    write_jobs_json(groups, each_task, [&](std::string_view piece) { text += piece; });
    return text;
}

std::string controlled_json(const std::vector<job::Job>& jobs) {
    Json list = Json::array();
    for (const job::Job& job : jobs) list.push_back({{"id", job.id}, {"name", job.name}});
    return format_json(list);
}

std::string findings_json(const ops::Findings& found) {
    Json partitions = Json::array();
    for (const slurm::Partition& partition : found.probe.partitions) {
        partitions.push_back({{"name", partition.name},
                              {"default", partition.is_default},
                              {"up", partition.up},
                              {"time_limit", partition.time_limit},
                              {"nodes", partition.nodes}});
    }
    return format_json({{"cluster", found.profile.name},
                        {"default", found.is_default},
                        {"slurm", text_or_null(found.probe.slurm_version.value_or(""))},
                        {"root", found.profile.root_folder()},
                        {"userdir", found.profile.user_folder()},
                        {"conda", text_or_null(found.probe.conda)},
                        {"container_runtime", text_or_null(found.probe.container_runtime)},
                        {"partitions", partitions},
                        {"missing", found.probe.missing}});
}

std::string queue_json(const backend::WholeQueue& queue, const std::string& cluster) {
    Json list = Json::array();
    for (const job::QueueEntry& entry : queue.entries) {
        list.push_back({{"id", entry.id},
                        {"name", entry.name},
                        {"cluster", cluster},
                        {"user", entry.user},
                        {"state", entry.state.name()},
                        {"reason", entry.reason},
                        {"exit_code", nullptr},
                        {"partition", entry.partition},
                        {"nodes", text_or_null(entry.nodes)},
                        {"started", moment_json(entry.started)},
                        {"resources", entry.resources}});
    }
    return format_json(list);
}

std::string inventory_json(const backend::Inventory& inventory, const std::string& cluster) {
    Json all = {{"cluster", cluster},
                {"gpus", Json::array()},
                {"partitions", Json::array()},
                {"qos", Json::array()},
                {"nodes", Json::array()}};
    for (const auto& [type, pool] : slurm::pools_by_gpu_type(inventory.nodes)) {
        all["gpus"].push_back(
            {{"type", text_or_null(type)}, {"partitions", pool.partitions}, {"features", pool.features}});
        all["gpus"].back().update(capacity_json(pool.gpus));
    }
    for (const slurm::PartitionRules& partition : inventory.limits.partitions) {
        const slurm::Pool pool = slurm::pool_of_partition(inventory.nodes, partition.name);
        if (pool.nodes.total == 0) continue;
        all["partitions"].push_back({{"name", partition.name},
                                     {"default", partition.is_default},
                                     {"state", partition.state},
                                     {"time_limit", seconds_or_null(partition.time)},
                                     {"nodes", capacity_json(pool.nodes)},
                                     {"cpus", capacity_json(pool.cpus)},
                                     {"gpus", capacity_json(pool.gpus)},
                                     {"features", pool.features}});
    }
    for (const slurm::Qos* qos : inventory.limits.own_qos())
        all["qos"].push_back(qos_json(*qos, inventory.limits.is_default(*qos)));
    for (const slurm::Node& node : inventory.nodes) all["nodes"].push_back(node_json(node));
    return format_json(all);
}

std::string forecast_json(const backend::Forecast& forecast, const std::string& cluster) {
    Json partitions = Json::array();
    for (const backend::PartitionForecast& partition : forecast.partitions) {
        partitions.push_back({{"name", partition.name},
                              {"asked_for", partition.is_asked_for},
                              {"can_start", partition.problem.empty()},
                              {"estimated_start", moment_json(partition.start)},
                              {"problem", text_or_null(partition.problem)}});
    }
    return format_json({{"cluster", cluster},
                        {"can_start", !forecast.refusal},
                        {"estimated_start", moment_json(forecast.start)},
                        {"problem", forecast.refusal ? Json(forecast.refusal->what()) : Json()},
                        {"asks", forecast.demand.in_all},
                        {"partitions", partitions}});
}

std::string explanation_json(const ops::Explanation& found) {
    Json object = {{"id", found.job.id_of(found.task)},
                   {"name", found.job.name},
                   {"state", found.task.state.name()},
                   {"reason", found.task.reason}};
    for (const char* key : {"outlook", "cause", "explanation", "command", "lines", "estimated_start", "place",
                            "priority", "factors", "fair_share"})
        object[key] = nullptr;
    if (const auto& failure = found.failure) {
        object.update({{"cause", failure->cause},
                       {"explanation", failure->explanation},
                       {"command", text_or_null(failure->command)},
                       {"lines", failure->lines}});
    }
    if (const auto& waiting = found.waiting) {
        const Strings outlooks = {"later", "blocked", "never"};
        Json factors = Json::object();
        for (const auto& [name, points] : waiting->factors) factors[replace_all(to_lower(name), " ", "_")] = points;
        const Json share = Json::parse(waiting->fair_share, nullptr, false);
        object.update({{"outlook", outlooks.at(static_cast<size_t>(waiting->reason.outlook))},
                       {"explanation", waiting->reason.words},
                       {"command", text_or_null(waiting->reason.command)},
                       {"estimated_start", moment_json(waiting->start)},
                       {"place", waiting->place == 0 ? Json() : Json(waiting->place)},
                       {"priority", value_or_null(waiting->priority)},
                       {"factors", factors},
                       {"fair_share", share.is_number() ? share : Json()}});
    }
    return format_json(object);
}

std::string usage_json(const job::JobUsage& usage) {
    Json nodes = Json::array();
    for (const job::NodeUsage& node : usage.nodes) {
        Json gpus = Json::array();
        for (const job::GpuUsage& gpu : node.gpus) {
            gpus.push_back({{"index", gpu.index},
                            {"name", gpu.name},
                            {"use", value_or_null(gpu.use)},
                            {"idle", job::is_idle(gpu)},
                            {"peak_memory_mib", gpu.peak_memory},
                            {"memory_mib", gpu.memory},
                            {"use_over_time", series_json(gpu.use_over_time)},
                            {"memory_over_time", series_json(gpu.memory_over_time)}});
        }
        nodes.push_back({{"node", node.node},
                         {"task", value_or_null(node.cell)},
                         {"cpus_used", node.cpus},
                         {"cpus", node.cpus_given},
                         {"peak_memory_mib", node.peak_memory},
                         {"memory_mib", node.memory_given},
                         {"cpus_over_time", series_json(node.cpus_over_time)},
                         {"memory_over_time", series_json(node.memory_over_time)},
                         {"gpus", gpus}});
    }
    return format_json({{"id", usage.job.id},
                        {"name", usage.job.name},
                        {"state", usage.job.summary().state.name()},
                        {"elapsed", job::time_taken(usage).count()},
                        {"time_limit", seconds_or_null(usage.job.time_limit)},
                        {"nodes", nodes},
                        {"suggested", job::suggest_request(usage)}});
}

std::string difference_json(const ops::Difference& difference) {
    Json files = Json::array();
    for (const auto& [path, change] : difference.files) files.push_back({{"path", path}, {"change", change}});
    return format_json(
        {{"before", difference.before}, {"after", difference.after}, {"files", files}, {"patch", difference.patch}});
}

std::string files_json(const std::vector<backend::FileEntry>& entries) {
    Json list = Json::array();
    for (const backend::FileEntry& entry : entries) {
        list.push_back({{"name", entry.name},
                        {"type", entry.is_folder() ? "folder"
                                 : entry.is_link() ? "link"
                                                   : "file"},
                        {"mode", entry.mode},
                        {"size", entry.size},
                        {"modified", moment_json(entry.modified)},
                        {"target", entry.is_link() ? Json(entry.link_target) : Json()}});
    }
    return format_json(list);
}

std::string transfer_json(const ops::Transfer& transfer) {
    return format_json({{"source", transfer.source},
                        {"destination", transfer.destination},
                        {"files", transfer.files},
                        {"bytes", transfer.bytes},
                        {"deleted", transfer.deleted}});
}

std::string environments_json(const std::vector<backend::EnvironmentEntry>& entries) {
    Json list = Json::array();
    for (const auto& [name, key, path, built, description] : entries) {
        list.push_back({{"name", text_or_null(name)},
                        {"id", text_or_null(key)},
                        {"path", path},
                        {"built", moment_json(built)},
                        {"contents", text_or_null(description)}});
    }
    return format_json(list);
}

std::string packages_json(const std::vector<backend::Package>& packages) {
    Json list = Json::array();
    for (const auto& [name, version, build] : packages)
        list.push_back({{"name", name}, {"version", version}, {"build", build}});
    return format_json(list);
}

std::string installed_json(const std::string& prefix) {
    return format_json({{"path", prefix}});
}

std::string cleaned_json(bool was_applied, const ops::CleanPlan& plan,
                         const std::map<std::string, backend::Amount>& amounts) {
    Json report = {{"removed", was_applied}, {"jobs", plan.removed_ids}, {"sizes", Json::array()}};
    for (const ops::JobSize& job : plan.sizes)
        report["sizes"].push_back({{"id", job.id}, {"name", job.name}, {"bytes", job.bytes}});
    for (const auto& [kind, amount] : amounts) report[kind] = {{"count", amount.files}, {"bytes", amount.bytes}};
    return format_json(report);
}

std::string task_change_json(const ops::TaskChange& change, const std::string& cluster) {
    const job::Job& job = *change.job;
    Json object = task_json(job, *change.task, job.id_of(*change.task), cluster);
    object.update({{"has_ended", change.task->ended},
                   {"is_call", job.description.is_call},
                   {"outcome", value_or_null(change.outcome)}});
    return format_json(object, -1);
}

std::string log_piece_json(const ops::Log& log, std::string_view bytes) {
    return format_json({{"id", split(log.label, ' ').front()},
                        {"label", printable(log.label)},
                        {"stream", log.is_error_stream ? "stderr" : "stdout"},
                        {"base64", encode_base64(bytes)}},
                       -1);
}

std::string joined_json(const Strings& texts) {
    Json list = Json::array();
    for (const std::string& text : texts) {
        const Json value = text.empty() ? Json::array() : Json::parse(text);
        for (const Json& member : value.is_array() ? value : Json::array({value})) list.push_back(member);
    }
    return format_json(list);
}

std::string error_json(const Error& error) {
    const Json details = {
        {"code", fault_code(error.fault())}, {"message", error.what()}, {"hint", text_or_null(error.hint())}};
    return format_json({{"error", details}}, -1);
}

}  // namespace jsub::cli
