#include "jsub/backend/host/status_reply.hpp"

#include <fmt/format.h>

#include <deque>
#include <set>

#include "jsub/backend/host/run_files.hpp"
#include "jsub/job/evidence.hpp"
#include "jsub/job/sweep_parts.hpp"
#include "jsub/job/token.hpp"
#include "jsub/jobfile/sweep.hpp"
#include "jsub/slurm/directives.hpp"
#include "jsub/slurm/log_pattern.hpp"
#include "jsub/util/display.hpp"

namespace jsub::backend {
namespace {

using Index = std::optional<slurm::TaskIndex>;

// What one of Slurm's tools says of one job, or of all the jobs of one run.
struct Listing {
    std::string slurm_cluster;
    std::map<std::string, std::map<Index, const job::Report*>> jobs;
    const job::Report* feeder = nullptr;

    // sacct names an array that never started by its number alone.
    [[nodiscard]] const job::Report* find(const std::string& job, Index index) const {
        const auto tasks = jobs.find(job);
        if (tasks == jobs.end()) return nullptr;
        auto found = tasks->second.find(index);
        if (found == tasks->second.end()) found = tasks->second.find(std::nullopt);
        return found != tasks->second.end() ? found->second : nullptr;
    }
    [[nodiscard]] const job::Report& any() const { return *jobs.begin()->second.begin()->second; }

    void add(const job::Report& report) {
        // In a federation, each cluster that did not run the job has a row too.
        const auto place = [&](const job::Report*& slot) {
            if (slot == nullptr || report.state != job::State::revoked) slot = &report;
        };
        auto& tasks = jobs[report.id.job];
        if (report.id.tasks.empty()) place(tasks[std::nullopt]);
        for (const slurm::TaskIndex index : report.id.tasks) place(tasks[index]);
        if (report.name == job::feeder_name && (feeder == nullptr || !report.state.is_end())) feeder = &report;
    }
};

// All that is known of one run.
struct Run {
    const RunFiles& files;
    const Listing& queued;
    const Listing& accounted;
    job::SweepParts parts = {};
    job::RunRecord record = {};
};

job::SweepParts read_parts(const RunFiles& files, const Listing& queued) {
    job::SweepParts parts = job::parse_sweep_parts(files.text("arrays"));
    if (parts.empty()) return job::parse_even_parts(files.text("parts"));
    // The newest parts may have been queued after squeue was asked, so they count only once it lists them.
    const bool may_grow = queued.feeder != nullptr && !queued.feeder->state.is_end();
    while (may_grow && parts.size() > 1 && !queued.jobs.contains(parts.back().id)) parts.pop_back();
    return parts;
}

// The file has the id of the pipeline's first job, and then the tokens.
job::PipelinePlace read_pipeline_place(const RunFiles& files, const job::RunRecord& record) {
    const Strings fields = words(files.text("pipeline"));
    if (fields.size() < 2) return {};
    return {'p' + fields.front(), record.pipeline, record.key, {fields.begin() + 1, fields.end()}};
}

// Joins the sections of a status reply into jobs.
class StatusReader {
public:
    StatusReader(const calls::Status::Reply& reply, const config::Profile& profile, bool is_list,
                 const StatusFormat& format)
        : profile_(profile), is_list_(is_list), runs_(reply) {
        status_.tokens = runs_.tokens;
        for (const auto& [token, files] : runs_.by_token)
            file_reports(format.parse_ended(files.text("accounted")), "", accounted_);
        // A key is `;` and the name that Slurm gave after the ids, if any.
        for (const auto& [key, text] : reply.queue) file_reports(format.parse_live(text), key.substr(1), queued_);
        for (const auto& [key, text] : reply.accounting)
            file_reports(format.parse_ended(text), key.substr(1), accounted_);
        for (const auto& [key, text] : reply.queue_failed) {
            silent_clusters_.push_back(key.substr(1));
            const std::string reason = trim(text).empty() ? "it gave no reason" : printable(records(trim(text)).back());
            status_.failure.emplace(Fault::no_answer, format.scheduler_name + " did not answer: " + reason,
                                    "Running jobs go on. Try again in a while.");
        }
        status_.now = reply.clock;
        status_.stamp = trim(reply.stamp);
    }

    // A job of another root is listed as a foreign one, and so is an accounted one if `asked` has its id.
    Status read(const Strings& asked) {
        for (const auto& [token, files] : runs_.by_token) add_run(std::string(token), files);
        for (const auto& [key, listing] : queued_) {
            // Slurm keeps a job that it rejected for a while, as FAILED.
            const bool was_rejected =
                listing.any().folder.starts_with(profile_.run_folder("")) && listing.any().state.is_end();
            if (!runs_.by_token.contains(key) && !was_rejected) add_foreign_job(listing, true);
        }
        for (const auto& [key, listing] : accounted_) {
            const std::string& id = listing.any().id.job;
            if (runs_.by_token.contains(key) || !is_among(id, asked)) continue;
            if (std::ranges::find(status_.jobs, id, &job::Job::id) == status_.jobs.end())
                add_foreign_job(listing, false);
        }
        std::ranges::sort(status_.jobs, [](const job::Job& a, const job::Job& b) {
            return a.submitted != b.submitted ? a.submitted < b.submitted : slurm::id_precedes(a.id, b.id);
        });
        return std::move(status_);
    }

private:
    // Ids get recycled, so a report belongs to a run only if it names the run's folder.
    void file_reports(std::vector<job::Report> reports, const std::string& cluster,
                      std::map<std::string, Listing>& listings) {
        for (job::Report& parsed : reports) {
            const job::Report& report = reports_.emplace_back(std::move(parsed));
            const std::string token = report.folder.substr(report.folder.rfind('/') + 1);
            Listing& listing = listings[runs_.by_token.contains(token) ? token : report.id.job + ';' + cluster];
            listing.slurm_cluster = cluster;
            listing.add(report);
        }
    }

    void add_foreign_job(const Listing& listing, bool is_queued) {
        job::Job& job = status_.jobs.emplace_back();
        job.id = listing.any().id.job;
        job.name = listing.any().name;
        job.slurm_cluster = listing.slurm_cluster;
        job.submitted = listing.any().submitted;
        for (const auto& [index, report] : listing.jobs.at(job.id)) {
            job.tasks.push_back(
                job::judge_task(is_queued ? job::Evidence{.queued = report} : job::Evidence{.accounted = report}));
            job.tasks.back().index = index;
            job.tasks.back().slurm_id = slurm::task_id(job.id, index);
        }
    }

    const Listing& listing_of(const std::map<std::string, Listing>& listings, const std::string& token) const {
        return listings.contains(token) ? listings.at(token) : nothing_;
    }

    job::Task read_task(const job::Job& job, const Run& run, Index cell) const {
        const std::string suffix = cell ? fmt::format(".{}", *cell) : "";
        const auto restart_count_in = [&](const std::string& name) {
            return std::max(parse_number<int>(run.files.text(name)), parse_number<int>(run.files.text(name + suffix)));
        };
        job::Evidence evidence{.queue_answered = !is_among(job.slurm_cluster, silent_clusters_),
                               .record = run.files.task_record(cell),
                               .cancelled_at = restart_count_in("cancel"),
                               .requeued_at = restart_count_in("requeue"),
                               .shares_allocation = job.is_packed,
                               .now = status_.now};
        std::string number = job.id;
        const Index allocation = cell ? Index(*cell / std::max<slurm::TaskIndex>(run.record.pack, 1)) : cell;
        Index index = allocation;
        if (const job::SweepPart* part = index ? job::find_part(run.parts, *index) : nullptr) {
            number = part->id;
            index = *index - part->offset;
        } else {
            evidence.is_unqueued = !run.parts.empty() && !(evidence.record && evidence.record->state.is_end());
        }
        if (evidence.is_unqueued) return read_unqueued_task(run, evidence, cell);
        // A job that could not requeue itself has named the one that follows it.
        if (const auto id = slurm::parse_job_id(evidence.record ? evidence.record->slurm_id : "")) {
            number = id->job;
            if (!run.parts.empty() && !id->tasks.empty()) index = id->tasks.front();
        }
        evidence.queued = run.queued.find(number, index);
        evidence.accounted = run.accounted.find(number, index);

        job::Task task = job::judge_task(evidence);
        task.index = cell;
        task.slurm_id = slurm::task_id(number, index);
        if (task.state == job::State::cancelled && task.started == 0 && !evidence.cancelled_at &&
            !run.record.dependency.empty()) {
            task.reason = "its dependency was not met: " + run.record.dependency;
        }
        task.is_dropped = task.ended && parse_number<int>(run.files.text("dropped" + suffix)) >= task.restarts;
        // A list shows an array as one row, with no logs.
        if (cell && is_list_) return task;
        const job::Report* report = evidence.queued != nullptr ? evidence.queued : evidence.accounted;
        const std::string raw_id = !cell ? job.id : report != nullptr && task.started != 0 ? report->raw_id : "";
        const std::string packed = job.is_packed ? ".cell" + suffix.substr(1) : "";
        const auto expected = [&](const std::string& pattern) {
            // A job that has left no record has not moved its logs either.
            const bool was_moved = !task.ended || task.started == 0 || evidence.record;
            const bool is_in_parts = !run.files.text("arrays").empty();
            if (was_moved && is_in_parts) return slurm::expected_log(pattern, job.id, allocation, raw_id) + packed;
            const std::string opened = slurm::pattern_to_open(is_in_parts ? slurm::pattern_of_part(pattern) : pattern);
            return slurm::expected_log(was_moved ? pattern : opened, number, index, raw_id) + packed;
        };
        if (!task.log.starts_with('/')) task.log = expected(run.record.log);
        if (run.record.error_log.empty()) {
            std::string().swap(task.error_log);
        } else if (!task.error_log.starts_with('/')) {
            task.error_log = expected(run.record.error_log);
        }
        return task;
    }

    static job::Task read_unqueued_task(const Run& run, job::Evidence evidence, Index cell) {
        evidence.queued = run.queued.feeder;
        evidence.record.reset();
        job::Task task = job::judge_task(evidence);
        task.index = cell;
        if (!task.ended) {
            if (evidence.queued != nullptr) task.slurm_id = evidence.queued->id.job;
        } else if (!evidence.cancelled_at) {
            task.reason = "the job that was to queue it has been ended";
            if (run.files.tasks.empty() && !run.record.dependency.empty())
                task.reason = "its dependency was not met: " + run.record.dependency;
            if (const std::string_view cause = trim(run.files.text("unqueued")); !cause.empty())
                task.reason = "it could not be queued: " + printable(records(cause).back());
        }
        return task;
    }

    // A full disk or a crash may have emptied the record. The job must not drop out of sight for that.
    static job::RunRecord guess_record(const std::string& token, const Run& run) {
        std::set<slurm::TaskIndex> indexes;
        for (const auto& [index, text] : run.files.tasks) indexes.insert(index);
        for (const auto& [id, tasks] : run.queued.jobs) {
            const auto part = std::ranges::find(run.parts, id, &job::SweepPart::id);
            for (const auto& [index, report] : tasks) {
                if (index) indexes.insert(*index + (part != run.parts.end() ? part->offset : 0));
            }
        }
        job::RunRecord record;
        record.name = run.queued.jobs.empty() || run.queued.any().name.empty() ? "(unknown)" : run.queued.any().name;
        record.submitted = job::time_of_token(token);
        record.array = slurm::format_task_ranges({indexes.begin(), indexes.end()});
        return record;
    }

    void add_run(const std::string& token, const RunFiles& files) {
        const auto id = split(files.text("id"), ';');
        const Listing& queued = listing_of(queued_, token);
        if (id.front().empty() && (queued.jobs.empty() || queued.any().state.is_end())) return;
        Run run{files, queued, listing_of(accounted_, token), read_parts(files, queued)};
        auto stored = job::parse_record(files.text("record"));
        run.record = stored ? std::move(*stored) : guess_record(token, run);
        const job::RunRecord& record = run.record;
        jobfile::Sweep sweep = jobfile::parse_cells(files.text("cells"));
        job::Job job = job::job_of_record(record, token, sweep.keys);
        job.id = id.front().empty() ? queued.any().id.job : std::string(id.front());
        job.slurm_cluster = id.size() > 1 ? id.back() : "";
        job.workdir = profile_.run_folder(job.work_token) + "/work";
        job.has_parts = !run.parts.empty();
        job.reruns = words(files.text("reruns"));
        job.pipeline = read_pipeline_place(files, record);
        const std::vector<Index> cells = record.indexes();
        job.tasks.reserve(cells.size());
        for (const Index cell : cells) job.tasks.push_back(read_task(job, run, cell));
        job::give_values(job, std::move(sweep.cells));
        status_.jobs.push_back(std::move(job));
    }

    const Listing nothing_;
    const config::Profile& profile_;
    bool is_list_;
    ReportedRuns runs_;
    std::deque<job::Report> reports_;
    std::map<std::string, Listing> queued_;
    std::map<std::string, Listing> accounted_;
    Strings silent_clusters_;
    Status status_;
};

}  // namespace

Status read_status(const calls::Status::Reply& reply, const StatusQuery& query, const config::Profile& profile,
                   const StatusFormat& format) {
    const bool is_list = query.scope == StatusQuery::Scope::recent || query.scope == StatusQuery::Scope::all;
    Status status = StatusReader(reply, profile, is_list, format).read(query.keys);
    if (reply.latest_is_gone)
        status.removed =
            reply.latest_is_gone == "any" ? Status::Removed::latest_of_any : Status::Removed::latest_of_project;

    for (const auto& [name, text] : reply.usage) status.usage.push_back(job::parse_usage(name, text));
    std::ranges::stable_sort(status.usage, {}, &job::NodeUsage::cell);
    status.causes.log_ends = reply.log;
    status.causes.facts = reply.fact;
    for (const slurm::Directive& directive : slurm::read_directives(reply.directives, "job.sh").directives)
        status.causes.options.push_back(directive.option);
    return status;
}

}  // namespace jsub::backend
