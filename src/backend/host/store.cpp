#include "jsub/backend/host/store.hpp"

#include <fmt/format.h>

#include <fstream>

#include "jsub/backend/host/hub_transfer.hpp"
#include "jsub/backend/host/log_stream.hpp"
#include "jsub/backend/host/rsync.hpp"
#include "jsub/backend/host/submit_call.hpp"
#include "jsub/backend/host/uploads.hpp"
#include "jsub/slurm/directives.hpp"

namespace jsub::backend {
namespace {

// Walking a large work folder or unpacking a dataset is silent for long.
constexpr std::chrono::minutes disk_work_timeout{30};

// Each record is `MODE SIZE TIME ./PATH`. Only files and links can be fetched.
void add_results(JobResults& results, const Strings& records, const job::Job& job, bool has_cells, bool were_sent) {
    for (const std::string& record : records) {
        const auto fields = split(record, ' ', 4);
        if (!record.starts_with('-') && !record.starts_with('l')) continue;
        const auto parts = split(fields.at(3).substr(2), '/', has_cells ? 2 : 1);
        results.cells[std::string(has_cells ? parts.front() : "")][std::string(parts.back())] = {
            parse_number<std::uint64_t>(fields[1]).value_or(0), parse_number(fields[2]).value_or(0), job.workdir,
            were_sent};
    }
}

// The deepest folder that has all the absolute paths in it, with a last slash.
std::string common_folder(const Strings& paths) {
    std::string_view folder;
    for (const std::string& path : paths) {
        if (!path.starts_with('/')) continue;
        if (folder.empty()) folder = path;
        folder = folder.substr(0, std::ranges::mismatch(folder, path).in1 - folder.begin());
        folder = folder.substr(0, folder.rfind('/') + 1);
    }
    return folder.empty() ? "/" : std::string(folder);
}

}  // namespace

StoredRun HostStore::read_run(const std::string& token) {
    const auto reply = host_->query(calls::ReadRun{.token = token});
    StoredRun run{
        reply.source,
        {reply.snapshot, reply.environment, {}, {}, reply.empty_folders, reply.touched, words(reply.predecessors)}};
    // The list has pairs of a name and a path.
    for (size_t i = 1; i < reply.datasets.size(); i += 2) run.frozen.dataset_paths.push_back(reply.datasets[i]);
    for (const std::string& path : run.frozen.dataset_paths) {
        run.frozen.uploads_then.push_back(latest_upload(reply.uploads, static_cast<size_t>(reply.uploads_seen), path));
        run.frozen.uploads_now.push_back(latest_upload(reply.uploads, reply.uploads.size(), path));
    }
    for (const slurm::Directive& directive : slurm::read_directives(reply.directives, "job.sh").directives)
        run.options.push_back(directive.option);
    return run;
}

void HostStore::fetch_archives(const Strings& names, const fs::path& folder) {
    std::map<std::string_view, std::ofstream> files;
    for (const std::string& name : names) files[name].open(folder / name, std::ios::binary);
    std::uint64_t done = 0;
    const auto on_stream = [&](std::string_view name, std::string_view bytes) {
        files.at(name) << bytes;
        host_->events().progress("Fetching", done += bytes.size(), 0);
    };
    host_->run(calls::SendArchives{.archives = names}, {.on_stream = on_stream});
    for (auto& [name, file] : files) {
        if (!file.flush()) throw_errno("cannot write in " + folder.string());
    }
}

void HostStore::add_archive(const fs::path& file) {
    send_archive(*host_, file, file.filename());
}

std::vector<std::uint64_t> HostStore::read_log_ends(const Strings& paths, size_t lines, const LogPieceSink& sink) {
    const auto on_stream = [&](std::string_view index, std::string_view bytes) {
        sink(parse_number<size_t>(index).value(), false, bytes);
    };
    const auto reply = host_->run(calls::LogTails{.paths = paths, .lines = static_cast<std::int64_t>(lines)},
                                  {.on_stream = on_stream});
    std::vector<std::uint64_t> offsets;
    for (const std::string& offset : reply.offsets) offsets.push_back(parse_number<std::uint64_t>(offset).value_or(0));
    return offsets;
}

bool HostStore::read_logs(const LogQuery& query, const LogPieceSink& sink) {
    calls::Logs call;
    call.folder = common_folder(query.paths);
    size_t longest = 0;
    for (size_t i = 0; i < query.paths.size(); ++i) {
        const std::string& path = query.paths[i];
        call.names.push_back(path.starts_with(call.folder) ? path.substr(call.folder.size()) : "");
        if (query.offsets.at(i) != 0) call.offsets.push_back(fmt::format("{}={}", i, query.offsets[i]));
        longest = std::max(longest, call.names.back().size());
    }
    // A command line may have 128 KiB anywhere. Each name comes with that of a temporary file, and with two pointers.
    call.batch = static_cast<std::int64_t>(35'000 / (longest + 50) + 1);
    call.seconds = query.duration.count();
    if (query.until_changed != nullptr) call.stamp = query.until_changed->stamp;
    call.asks_queue = query.queue_checks > 0 && !call.stamp.empty();
    call.rounds = call.seconds == 0 ? 0 : std::max(query.queue_checks, 1);

    LogStream stream(query.offsets, sink);
    const transport::CallOptions options{
        .keeps_input_open = true,
        .on_stream = [&](std::string_view key, std::string_view bytes) { stream.take(key, bytes); },
        .span = call.seconds == 0 ? transport::Span::brief : transport::Span::long_running};
    return host_->run(call, options).unchanged;
}

JobResults HostStore::list_results(const job::Job& job) {
    calls::Results call{.token = job.work_token};
    for (const job::Task& task : job.tasks) {
        if (task.index && !job.shares_workdir) call.cells.push_back(std::to_string(*task.index));
    }
    const auto reply = host_->query(call, {.timeout = disk_work_timeout});
    JobResults results{{}, reply.unreadable};
    add_results(results, reply.made, job, !call.cells.empty(), false);
    add_results(results, reply.changed, job, !call.cells.empty(), true);
    return results;
}

ResultFiles HostStore::find_work_files(const job::Job& job, const Strings& paths) {
    calls::FindWorkFiles call{.token = job.work_token};
    for (const std::string& path : paths) call.paths.push_back("./" + path);
    JobResults results;
    add_results(results, host_->query(call, {.timeout = disk_work_timeout}).found, job, false, true);
    return results.cells[""];
}

std::string HostStore::dataset_path(const std::string& key) const {
    return host_->profile().root_folder() + "/datasets/" + key;
}

bool HostStore::has_dataset(const std::string& key) {
    return host_->run_logged_in(calls::StoreDataset{.key = key, .step = "prepare"}).present;
}

void HostStore::add_dataset(const std::string& key, const fs::path& file, const std::optional<std::string>& name) {
    run_rsync(*host_, {true, file, dataset_path("incoming/" + key), {}, fs::file_size(file)});
    host_->run_logged_in(
        calls::StoreDataset{.key = key, .step = name ? "keep" : "unpack", .file_name = name.value_or("")},
        {.timeout = disk_work_timeout, .span = transport::Span::long_running});
}

void HostStore::add_hub_dataset(const std::string& key, const HubFiles& wanted) {
    fetch_from_hub(*host_, key, wanted);
}

Amount HostStore::remove_results(const job::Job& job, const std::vector<job::Job>& cells, const Strings& paths,
                                 bool apply) {
    calls::RemoveResults call;
    call.work_token = job.work_token;
    call.paths = paths;
    call.apply = apply;
    for (const job::Job& attempt : cells) {
        for (const job::Task& task : attempt.tasks) {
            const std::string cell = std::to_string(task.index.value());
            if (!is_among(cell, call.cells)) call.cells.push_back(cell);
            append_all(call.marks, {attempt.token + "/state/dropped." + cell, std::to_string(task.restarts)});
        }
    }
    const auto reply = host_->run(call, {.timeout = disk_work_timeout});
    return {call.cells.size() + paths.size(), static_cast<std::uint64_t>(reply.bytes)};
}

CleanReport HostStore::clean(const Strings& trim, const Strings& remove, bool apply) {
    transport::CallOptions options = host_->showing_output();
    options.timeout = disk_work_timeout;
    const auto reply = host_->run(calls::Clean{.apply = apply, .trim = trim, .remove = remove}, options);
    CleanReport report{{}, reply.spared, reply.not_removed, reply.failed};
    for (const auto& [kind, lines] : reply.freed) {
        Amount& amount = report.amounts[kind];
        for (const std::string_view line : records(lines)) {
            amount.files += parse_number<std::uint64_t>(split(line, ' ').front()).value_or(0);
            amount.bytes += parse_number<std::uint64_t>(split(line, ' ').back()).value_or(0);
        }
    }
    for (const std::string_view line : records(reply.sizes)) {
        const auto halves = split(line, '\t');
        report.sizes[std::string(halves.back())] = parse_number<std::uint64_t>(halves.front()).value_or(0);
    }
    return report;
}

}  // namespace jsub::backend
