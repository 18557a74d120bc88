#include "jsub/backend/google/store.hpp"

#include <fmt/format.h>

#include <fstream>

#include "jsub/backend/google/cleaning.hpp"
#include "jsub/backend/google/logs.hpp"
#include "jsub/backend/host/uploads.hpp"
#include "jsub/slurm/directives.hpp"
#include "jsub/util/display.hpp"

namespace jsub::backend::google {
namespace {

// As a host's log of uploads has them: an id, a time and a path. The second result is how long it was at that time.
std::pair<std::string, size_t> log_of_uploads(Cloud& cloud, const std::string& time) {
    std::vector<Object> uploads = cloud.bucket.list(cloud.path("uploads/"));
    std::ranges::sort(uploads, {}, &Object::created);
    std::pair<std::string, size_t> log;
    for (const Object& upload : uploads) {
        log.first += as_fields({upload.name(), std::to_string(upload.updated), cloud.bucket.read(upload).value_or("")});
        if (upload.created <= time) log.second = log.first.size();
    }
    return log;
}

std::set<std::string> cells_of(const std::vector<job::Job>& attempts) {
    std::set<std::string> cells;
    for (const job::Job& job : attempts) {
        for (const job::Task& task : job.tasks) {
            if (task.index) cells.insert(std::to_string(*task.index));
        }
    }
    return cells;
}

}  // namespace

StoredRun BucketStore::read_run(const std::string& token) {
    const std::string path = cloud_->profile.run_folder(token) + "/files";
    RunContents files = unpack_run(cloud_->bucket.read(path).value_or(""));
    StoredRun run{
        files["source"],
        {fields_of(files["snapshot"]), files["env"], {}, {}, fields_of(files["folders"]), fields_of(files["touched"])}};
    const Strings datasets = fields_of(files["datasets"]);
    const auto [log, seen] = datasets.empty()
                                 ? std::pair<std::string, size_t>()
                                 : log_of_uploads(*cloud_, cloud_->bucket.find(path).value_or(Object{}).created);
    for (size_t i = 1; i < datasets.size(); i += 2) {
        run.frozen.dataset_paths.push_back(datasets[i]);
        run.frozen.uploads_then.push_back(latest_upload(log, seen, datasets[i]));
        run.frozen.uploads_now.push_back(latest_upload(log, log.size(), datasets[i]));
    }
    for (const slurm::Directive& directive : slurm::read_directives(files["job.sh"], "job.sh").directives)
        run.options.push_back(directive.option);
    return run;
}

void BucketStore::fetch_archives(const Strings& names, const fs::path& folder) {
    std::uint64_t done = 0;
    for (const std::string& name : names) {
        std::ofstream file(folder / name, std::ios::binary);
        const bool is_there = cloud_->bucket.read(cloud_->archive_path(name), [&](std::string_view bytes) {
            file << bytes;
            cloud_->events.progress("Fetching", done += bytes.size(), 0);
        });
        if (!is_there) throw Error(Fault::not_found, "that job's code is no longer in the bucket");
        if (!file.flush()) throw_errno("cannot write in " + folder.string());
    }
}

void BucketStore::add_archive(const fs::path& file) {
    cloud_->bucket.upload(file, cloud_->archive_path(file.filename()));
}

std::vector<std::uint64_t> BucketStore::read_log_ends(const Strings& paths, size_t lines, const LogPieceSink& sink) {
    return read_ends(*cloud_, paths, lines, sink);
}

bool BucketStore::read_logs(const LogQuery& query, const LogPieceSink& sink) {
    follow_logs(*cloud_, query, sink);
    return false;
}

JobResults BucketStore::list_results(const job::Job& job) {
    const std::set<std::string> cells = cells_of({job});
    const std::string folder = job.workdir + '/';
    JobResults results;
    for (const Object& object : cloud_->bucket.list(cells.size() == 1 ? folder + *cells.begin() + '/' : folder)) {
        const auto parts = split(std::string_view(object.path).substr(folder.size()), '/', cells.empty() ? 1 : 2);
        const std::string cell(cells.empty() ? "" : parts.front());
        if (object.is_folder() || (!cells.empty() && !cells.contains(cell))) continue;
        results.cells[cell][std::string(parts.back())] = {object.size, object.modified_ns() / 1'000'000'000,
                                                          job.workdir, object.metadata.contains("jsub-sent")};
    }
    return results;
}

// The bucket has only a job's results.
ResultFiles BucketStore::find_work_files(const job::Job& /*job*/, const Strings& /*paths*/) {
    return {};
}

std::string BucketStore::dataset_path(const std::string& key) const {
    return cloud_->path("datasets/" + key);
}

bool BucketStore::has_dataset(const std::string& key) {
    return cloud_->bucket.find(dataset_path(key)) || cloud_->bucket.has_any(dataset_path(key) + '/');
}

// Each VM unpacks an archive for itself.
void BucketStore::add_dataset(const std::string& key, const fs::path& file, const std::optional<std::string>& name) {
    cloud_->send(file, dataset_path(key) + (name ? '/' + *name : ""));
}

void BucketStore::add_hub_dataset(const std::string& /*key*/, const HubFiles& /*wanted*/) {
    throw Error(Fault::internal, "a dataset of the hub was planned for a backend that takes none");
}

Amount BucketStore::remove_results(const job::Job& job, const std::vector<job::Job>& cells, const Strings& paths,
                                   bool apply) {
    const std::set<std::string> whole = cells_of(cells);
    const std::set<std::string_view> named(paths.begin(), paths.end());
    std::vector<Object> objects = cloud_->bucket.list(job.workdir + '/');
    std::erase_if(objects, [&](const Object& object) {
        const std::string path = object.path.substr(job.workdir.size() + 1);
        return !named.contains(path) && !whole.contains(path.substr(0, path.find('/')));
    });
    for (const job::Job& attempt : apply ? cells : std::vector<job::Job>{}) {
        for (const std::string& cell : cells_of({attempt}))
            cloud_->bucket.write(cloud_->state_path(attempt.token, "dropped." + cell), "");
    }
    return {whole.size() + paths.size(), remove_objects(*cloud_, objects, apply).bytes};
}

CleanReport BucketStore::clean(const Strings& trim, const Strings& remove, bool apply) {
    return clean_bucket(*cloud_, trim, remove, apply);
}

}  // namespace jsub::backend::google
