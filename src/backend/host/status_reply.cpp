#include "jsub/backend/host/status_reply.hpp"

#include <fmt/format.h>

#include <deque>
#include <set>

#include "jsub/job/evidence.hpp"
#include "jsub/job/token.hpp"
#include "jsub/jobfile/sweep.hpp"
#include "jsub/slurm/directives.hpp"
#include "jsub/slurm/log_pattern.hpp"
#include "jsub/util/display.hpp"

namespace jsub::backend {
namespace {

using Index = std::optional<slurm::TaskIndex>;
using RunFiles = std::map<std::string_view, std::string_view>;

// What one of Slurm's tools says of one job, or of all the jobs of one run.
struct Listing {
    std::string slurm_cluster;
    std::map<std::pair<std::string, Index>, const job::Report*> tasks;

    // sacct names an array that never started by its number alone.
    [[nodiscard]] const job::Report* find(const std::string& job, Index index) const {
        auto found = tasks.find({job, index});
        if (found == tasks.end()) found = tasks.find({job, std::nullopt});
        return found != tasks.end() ? found->second : nullptr;
    }
    [[nodiscard]] const job::Report& any() const { return *tasks.begin()->second; }
};

std::string_view file_of(const RunFiles& files, const std::string& name) {
    const auto found = files.find(name);
    return found != files.end() ? found->second : std::string_view();
}

// The job and array task that a cell was queued as. `parts` has the size of a large sweep's parts, and their ids.
std::pair<std::string, Index> place_of(const job::Job& job, const job::RunRecord& record, const Strings& parts,
                                       Index cell) {
    if (!cell) return {job.id, cell};
    const slurm::TaskIndex allocation = *cell / std::max<slurm::TaskIndex>(record.pack, 1);
    const slurm::TaskIndex size = parts.empty() ? 0 : parse_number<slurm::TaskIndex>(parts.front()).value_or(0);
    if (size == 0 || allocation / size + 1 >= parts.size()) return {job.id, allocation};
    return {parts[allocation / size + 1], allocation % size};
}

// Joins the sections of a status reply into jobs.
class StatusReader {
public:
    StatusReader(const calls::Status::Reply& reply, const config::Profile& profile, bool is_list,
                 const StatusFormat& format)
        : profile_(profile), is_list_(is_list) {
        const auto fields = records(reply.runs, '\0');
        for (size_t i = 0; i + 2 < fields.size(); i += 3) {
            if (!runs_.contains(fields[i])) status_.tokens.emplace_back(fields[i]);
            runs_[fields[i]][fields[i + 1]] = fields[i + 2];
            if (fields[i + 1] == "accounted") file_reports(format.parse_ended(fields[i + 2]), "", accounted_);
        }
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
        for (const auto& [token, files] : runs_) add_run(std::string(token), files);
        for (const auto& [key, listing] : queued_) {
            // Slurm keeps a job that it rejected for a while, as FAILED.
            const bool was_rejected =
                listing.any().folder.starts_with(profile_.run_folder("")) && listing.any().state.is_end();
            if (!runs_.contains(key) && !was_rejected) add_foreign_job(listing, true);
        }
        for (const auto& [key, listing] : accounted_) {
            const bool is_listed = std::ranges::find(status_.jobs, key, &job::Job::id) != status_.jobs.end();
            if (is_among(key, asked) && !is_listed) add_foreign_job(listing, false);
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
            Listing& listing = listings[runs_.contains(token) ? token : report.id.job];
            listing.slurm_cluster = cluster;
            if (report.id.tasks.empty()) listing.tasks[{report.id.job, std::nullopt}] = &report;
            for (const slurm::TaskIndex index : report.id.tasks) listing.tasks[{report.id.job, index}] = &report;
        }
    }

    void add_foreign_job(const Listing& listing, bool is_queued) {
        job::Job& job = status_.jobs.emplace_back();
        job.id = listing.any().id.job;
        job.name = listing.any().name;
        job.slurm_cluster = listing.slurm_cluster;
        job.submitted = listing.any().submitted;
        for (const auto& [place, report] : listing.tasks) {
            job.tasks.push_back(
                job::judge_task(is_queued ? job::Evidence{.queued = report} : job::Evidence{.accounted = report}));
            job.tasks.back().index = place.second;
            job.tasks.back().slurm_id = slurm::task_id(place.first, place.second);
        }
    }

    const Listing& listing_of(const std::map<std::string, Listing>& listings, const std::string& token) const {
        return listings.contains(token) ? listings.at(token) : nothing_;
    }

    job::Task read_task(const job::Job& job, const job::RunRecord& record, const RunFiles& files, const Strings& parts,
                        Index cell) const {
        const std::string suffix = cell ? fmt::format(".{}", *cell) : "";
        const auto restart_count_in = [&](const std::string& name) {
            return std::max(parse_number<int>(file_of(files, name)), parse_number<int>(file_of(files, name + suffix)));
        };
        job::Evidence evidence{.queue_answered = !is_among(job.slurm_cluster, silent_clusters_),
                               .cancelled_at = restart_count_in("cancel"),
                               .requeued_at = restart_count_in("requeue"),
                               .shares_allocation = job.is_packed,
                               .now = status_.now};
        auto [number, index] = place_of(job, record, parts, cell);
        // With no scheduler, one record stands for all the cells that never started.
        const std::string record_name = files.contains("task" + suffix) ? "task" + suffix : "task";
        if (files.contains(record_name)) evidence.record = job::parse_task_record(file_of(files, record_name));
        // A job that could not requeue itself has named the one that follows it.
        if (const auto id = slurm::parse_job_id(evidence.record ? evidence.record->slurm_id : "")) number = id->job;
        evidence.queued = listing_of(queued_, job.token).find(number, index);
        evidence.accounted = listing_of(accounted_, job.token).find(number, index);

        job::Task task = job::judge_task(evidence);
        task.index = cell;
        task.slurm_id = slurm::task_id(number, index);
        if (task.state == job::State::cancelled && task.started == 0 && !evidence.cancelled_at &&
            !record.dependency.empty()) {
            task.reason = "its dependency was not met: " + record.dependency;
        }
        // A list shows an array as one row, with no logs.
        if (cell && is_list_) return task;
        const job::Report* report = evidence.queued != nullptr ? evidence.queued : evidence.accounted;
        const std::string raw_id = !cell ? job.id : report != nullptr && task.started != 0 ? report->raw_id : "";
        const std::string packed = job.is_packed ? ".cell" + suffix.substr(1) : "";
        if (!task.log.starts_with('/')) task.log = slurm::expected_log(record.log, number, index, raw_id) + packed;
        if (record.error_log.empty()) {
            task.error_log.clear();
        } else if (!task.error_log.starts_with('/')) {
            task.error_log = slurm::expected_log(record.error_log, number, index, raw_id) + packed;
        }
        return task;
    }

    // A full disk or a crash may have emptied the record. The job must not drop out of sight for that.
    static job::RunRecord guess_record(const std::string& token, const RunFiles& files, const Listing& queued,
                                       const Strings& parts) {
        std::set<slurm::TaskIndex> indexes;
        for (const auto& [name, text] : files) {
            if (name.starts_with("task.")) indexes.insert(parse_number<slurm::TaskIndex>(name.substr(5)).value_or(0));
        }
        const slurm::TaskIndex size = parts.empty() ? 0 : parse_number<slurm::TaskIndex>(parts.front()).value_or(0);
        for (const auto& [place, report] : queued.tasks) {
            const auto part =
                std::find(parts.begin() + (parts.empty() ? 0 : 1), parts.end(), place.first) - parts.begin();
            if (place.second) indexes.insert(*place.second + static_cast<slurm::TaskIndex>(part - 1) * size);
        }
        job::RunRecord record;
        record.name = queued.tasks.empty() || queued.any().name.empty() ? "(unknown)" : queued.any().name;
        record.submitted = job::time_of_token(token);
        record.array = slurm::format_task_ranges({indexes.begin(), indexes.end()});
        return record;
    }

    void add_run(const std::string& token, const RunFiles& files) {
        const auto id = split(file_of(files, "id"), ';');
        const Listing& queued = listing_of(queued_, token);
        if (id.front().empty() && (queued.tasks.empty() || queued.any().state.is_end())) return;
        const Strings parts = words(file_of(files, "parts"));
        auto record = job::parse_record(file_of(files, "record"));
        if (!record) record = guess_record(token, files, queued, parts);
        const jobfile::Sweep sweep = jobfile::parse_cells(file_of(files, "cells"));
        job::Job job{.id = id.front().empty() ? queued.any().id.job : std::string(id.front()),
                     .name = record->name,
                     .slurm_cluster = std::string(id.size() > 1 ? id.back() : ""),
                     .token = token,
                     .workdir = profile_.run_folder(token) + "/work",
                     .project = record->project,
                     .submitted = record->submitted,
                     .origin = {record->commit, record->dirty},
                     .keys = sweep.keys,
                     .purpose = record->kind,
                     .time_limit = std::chrono::seconds(record->time_limit),
                     .is_packed = record->pack > 1,
                     .shares_workdir = record->shares_workdir,
                     .first_token = record->origin.empty() ? token : record->origin,
                     .all_indexes = slurm::parse_task_ranges(record->whole).value_or(std::vector<slurm::TaskIndex>{}),
                     .reruns = words(file_of(files, "reruns")),
                     .frozen_at = record->frozen_at != 0 ? record->frozen_at : record->submitted,
                     .tasks = {}};
        for (const Index cell : record->indexes()) {
            if (cell && record->whole.empty()) job.all_indexes.push_back(*cell);
            job.tasks.push_back(read_task(job, *record, files, parts, cell));
            if (cell && *cell < sweep.cells.size()) job.tasks.back().values = sweep.cells[*cell];
        }
        status_.jobs.push_back(std::move(job));
    }

    const Listing nothing_;
    const config::Profile& profile_;
    bool is_list_;
    std::map<std::string_view, RunFiles> runs_;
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
    for (const slurm::Directive& directive : slurm::read_directives(reply.directives, "job.sh").directives)
        status.causes.options.push_back(directive.option);
    return status;
}

}  // namespace jsub::backend
