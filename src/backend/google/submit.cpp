#include "jsub/backend/google/submit.hpp"

#include <fmt/format.h>

#include <fstream>

#include "jsub/backend/cache.hpp"
#include "jsub/backend/direct/job_variables.hpp"
#include "jsub/backend/google/environments.hpp"
#include "jsub/backend/google/ids.hpp"
#include "jsub/backend/google/order.hpp"
#include "jsub/backend/host/submit_call.hpp"
#include "jsub/plan/arrays.hpp"
#include "jsub/snapshot/archive.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/parallel.hpp"

namespace jsub::backend::google {
namespace {

constexpr std::chrono::days longest_wait_in_queue{2};
constexpr std::chrono::days longest_life{16};

// For each task of Batch: its index in the array, and the cells that it runs.
Json tasks_and_cells(const plan::JobPlan& plan) {
    const jobfile::JobSpec& spec = plan.spec;
    Json tasks = Json::array();
    for (const slurm::TaskIndex task : array_tasks_of(plan)) {
        Strings cells;
        for (size_t cell = size_t{task} * spec.pack; cell < (size_t{task} + 1) * spec.pack; ++cell) {
            const bool is_chosen = spec.chosen_cells.empty() ? cell < spec.sweep.cells.size()
                                                             : std::ranges::binary_search(spec.chosen_cells, cell);
            if (spec.pack == 1 || is_chosen) cells.push_back(plan.options.has("array") ? std::to_string(cell) : "");
        }
        tasks.push_back(Json::array({task, cells}));
    }
    return tasks;
}

class Submit {
public:
    Submit(Cloud& cloud, const SubmitRequest& request)
        : cloud_(cloud),
          request_(request),
          host_(cloud.as_host()),
          call_(make_submit_call(host_, request)),
          order_(order_for(request.plan)) {
        order_.run = cloud.profile.run_folder(request.token);
        if (call_.solves_for_cuda && !call_.env_lookup)
            cuda_.version = call_.cuda.empty() ? call_.assumed_cuda : call_.cuda;
        if (!call_.env_key.empty()) key_ = call_.env_key + (cuda_.version ? "-cuda" + *cuda_.version : "");
    }

    SubmitReply run() {
        if (request_.upload != nullptr) pack_changed_files();
        if (request_.meanwhile) request_.meanwhile();
        // The run is stored beside the checks, with the build that it had last time.
        const std::string expected =
            call_.env_path.empty() ? read_file(last_build_file()).value_or("") : call_.env_path;
        try {
            in_parallel(first_round(expected));
            if (request_.upload != nullptr) {
                request_.upload->save_index();
                request_.upload->confirm_delivery();
            }
            if (!missing_archives_.empty()) obstacle_ = ArchivesMissing{missing_archives_};
            if (!obstacle_ && has_rival())
                obstacle_ =
                    Rejected{{Fault::failed, "another rerun of this job is being submitted, so this one was not",
                              "`jsub ps` shows whether it was."}};
            if (!obstacle_) finish_run(expected);
        } catch (const Error& error) {
            if (error.fault() != Fault::interrupted && !error.is_outage()) discard();
            throw;
        }
        if (!obstacle_) return {create_job(), true, cuda_};
        discard();
        return {*obstacle_, true, cuda_};
    }

private:
    [[nodiscard]] fs::path last_build_file() const {
        return cache_folder_of(cloud_.profile) / "builds" /
               short_hash(key_ + '\n' + (key_.empty() ? call_.env_name : ""));
    }

    void pack_changed_files() {
        SnapshotUpload& upload = *request_.upload;
        call_.snapshot = upload.kept_steps();
        call_.empty_folders = upload.scan().empty_folders;
        call_.touched = upload.touched_files();
        if (upload.unsent().files == 0) return;
        std::ofstream file(scratch_.path() / "archive", std::ios::binary);
        new_archive_ =
            upload.write_archive([&](std::string_view bytes) { file << bytes; }, {}, snapshot::Compression::gzip);
        if (!file.flush()) throw_errno("cannot write in " + scratch_.path().string());
        call_.snapshot.push_back(new_archive_);
    }

    void report(SubmitOutcome obstacle) {
        const std::scoped_lock guard(lock_);
        obstacle_ = std::move(obstacle);
    }

    bool keep_from_clean(const std::optional<Object>& object) {
        return object && (object->updated > unix_time() - seconds_in_use / 2 || cloud_.bucket.touch(*object));
    }

    void check_archive(const std::string& name) {
        if (name == new_archive_) return cloud_.send(scratch_.path() / "archive", cloud_.archive_path(name));
        if (keep_from_clean(cloud_.bucket.find(cloud_.archive_path(name)))) return;
        const std::scoped_lock guard(lock_);
        missing_archives_.push_back(name);
    }

    void check_dataset(const std::string& name, const std::string& path) {
        if (cloud_.profile.user_folder().starts_with(path + '/') || path == cloud_.profile.user_folder()) {
            return report(Rejected{{Fault::usage,
                                    printable(fmt::format("the dataset {} would have the job's own files in it", name)),
                                    "Give a folder inside your user folder, or beside jsub's."}});
        }
        bool is_object = false;
        bool is_folder = false;
        if (path.starts_with(config::buckets_folder))
            in_parallel({[&] { is_object = cloud_.bucket.find(path).has_value(); },
                         [&] { is_folder = cloud_.bucket.has_any(path + '/'); }});
        if (is_object || is_folder) return;
        DatasetMissing missing{name, path};
        if (path.starts_with(cloud_.path(""))) {
            for (const Object& other : cloud_.bucket.list_top(fs::path(path).parent_path() / ""))
                missing.neighbours.push_back(other.name());
        }
        report(missing);
    }

    void check_environment() {
        prefix_ = call_.env_path;
        if (!prefix_.empty() && !keep_from_clean(cloud_.bucket.find(prefix_)))
            report(Rejected{{Fault::failed, "that job's environment has been removed",
                             "Run `jsub submit` in the project, which builds it again."}});
        if (!prefix_.empty() || (key_.empty() && !call_.env_lookup)) return;
        std::optional<Object> build = call_.env_lookup ? find_named_build(cloud_, call_.env_name) : std::nullopt;
        if (build) key_.clear();
        if (!key_.empty() && !call_.rebuild) build = find_build(cloud_, key_);
        if (build && keep_from_clean(build)) {
            prefix_ = build->path;
        } else if (key_.empty()) {
            report(Rejected{no_environment_named(cloud_, call_.env_name)});
        } else {
            report(Unbuilt{key_});
        }
    }

    void store_call_archive() {
        const project::Project& project = request_.project;
        if (!project.call_archive.empty()) return cloud_.send(project.call_archive, order_.run + "/call.zip");
        cloud_.bucket.copy(cloud_.profile.run_folder(project.frozen.value().token) + "/call.zip",
                           order_.run + "/call.zip");
    }

    void store_files(const std::string& prefix) {
        const plan::JobPlan& plan = request_.plan;
        Strings datasets;
        for (size_t i = 0; i < call_.dataset_names.size(); ++i)
            append_all(datasets, {call_.dataset_names[i], call_.dataset_paths.at(i)});
        Strings other_files;
        if (!call_.cells.empty()) other_files.emplace_back("state/cells");
        if (plan.spec.call) other_files.emplace_back("call.zip");
        const Json settings = {{"tasks", tasks_and_cells(plan)},
                               {"is_packed", plan.spec.pack > 1},
                               {"seconds", time_limit_of(plan).count()},
                               {"latest_end", (order_.limit - time_to_store).count()},
                               {"retries", order_.retries},
                               {"user_folder", cloud_.profile.user_folder()},
                               {"other_files", other_files},
                               {"work_token", plan.continued_run.empty() ? request_.token : plan.continued_run}};
        cloud_.bucket.write(order_.run + "/files",
                            pack_run({{"job.sh", call_.script},
                                      {"helpers.sh", call_.helpers},
                                      {"source", request_.source},
                                      {"env", prefix},
                                      {"snapshot", as_fields(call_.snapshot)},
                                      {"folders", as_fields(call_.empty_folders)},
                                      {"touched", as_fields(call_.touched)},
                                      {"datasets", as_fields(datasets)},
                                      {"settings", dump(settings)},
                                      {"state/record", call_.record},
                                      {"queue/plan", render_job_variables(plan)},
                                      {"queue/one_attempt.sh", std::string(host_.text_of(calls::direct_one_attempt))},
                                      {"bin/srun", std::string(host_.text_of(calls::direct_srun))}}));
    }

    std::vector<std::function<void()>> first_round(const std::string& expected_prefix) {
        const std::string& token = request_.token;
        const std::string& first = request_.record.origin;
        std::vector<std::function<void()>> steps = {
            // This opens the connection for the second round, and finds out early if Batch is closed to the user.
            [this] { cloud_.batch.find(request_.token); },
            [&] {
                order_.id = claim_id(
                    cloud_, {"", token, call_.project, first.empty() ? token : first, !request_.secrets.empty()});
            },
            [&] { store_files(expected_prefix); },
            [&] { cloud_.bucket.write(cloud_.state_path(token, "record"), call_.record); },
            [this] { check_environment(); }};
        if (!call_.cells.empty())
            steps.emplace_back([&] { cloud_.bucket.write(cloud_.state_path(token, "cells"), call_.cells); });
        if (request_.plan.spec.call) steps.emplace_back([this] { store_call_archive(); });
        if (!call_.env_name.empty())
            steps.emplace_back(
                [this] { key_of_name_ = cloud_.bucket.read(cloud_.path("names/" + call_.env_name)).value_or(""); });
        for (const std::string& step : call_.snapshot) {
            if (!step.starts_with("./")) steps.emplace_back([&] { check_archive(step); });
        }
        for (size_t i = 0; i < call_.dataset_names.size(); ++i)
            steps.emplace_back([this, i] { check_dataset(call_.dataset_names[i], call_.dataset_paths.at(i)); });
        return steps;
    }

    // Each rerun has its id before it looks, so of two at the same time at least one sees the other.
    bool has_rival() {
        if (call_.known_runs.empty()) return false;
        return std::ranges::any_of(list_ids(cloud_), [&](const RunId& other) {
            if (other.first_token != call_.origin || other.token == request_.token ||
                is_among(other.token, call_.known_runs))
                return false;
            const auto owner = cloud_.bucket.read(cloud_.state_path(other.token, "owner"));
            return owner ? owner != "void" : parse_time(other.created) > unix_time() - 600;
        });
    }

    void finish_run(const std::string& expected_prefix) {
        if (prefix_ != expected_prefix) store_files(prefix_);
        if (prefix_ != expected_prefix && call_.env_path.empty()) save_to_cache(last_build_file(), prefix_);
        if (!call_.env_name.empty() && !key_.empty() && key_of_name_ != key_)
            cloud_.bucket.write(cloud_.path("names/" + call_.env_name), key_);
        if (request_.secrets.empty()) return;
        // Cells that take turns may need it for as long as Batch keeps a job.
        const std::chrono::seconds life =
            order_.tasks > 1 ? longest_life : longest_wait_in_queue + order_.limit * (order_.retries + 1);
        order_.secret = cloud_.batch.store_secrets(request_.token, request_.secrets,
                                                   std::min<std::chrono::seconds>(life, longest_life));
    }

    SubmitOutcome create_job() {
        Queued queued{order_.id, "", {fmt::format("Renting {}.", describe_order(order_))}};
        try {
            cloud_.batch.create(request_.token, batch_job_for(order_, cloud_.profile));
            return queued;
        } catch (const Refusal& refusal) {
            // An earlier try of the same request may have got through.
            try {
                if (settle_run(cloud_, request_.token)) return queued;
            } catch (const Error& error) {
                if (error.fault() == Fault::interrupted) throw;
                return ReplyLost{};
            }
            return Rejected{refusal};
        } catch (const Error& error) {
            if (error.fault() == Fault::interrupted) throw;
            return ReplyLost{};
        }
    }

    // For a run that Batch has not heard of. What it cannot remove is left to `clean`.
    void discard() try {
        const std::vector<Object> objects = cloud_.bucket.list(order_.run + '/');
        in_parallel(objects.size(), [&](size_t i) { cloud_.bucket.remove(objects[i].path); });
        if (!order_.id.empty()) give_back_id(cloud_, order_.id);
    } catch (const Error& error) {
        if (error.fault() == Fault::interrupted) throw;
    }

    Cloud& cloud_;
    const SubmitRequest& request_;
    Host host_;
    calls::Submit call_;
    Order order_;
    TemporaryFolder scratch_;
    environment::CudaFacts cuda_;
    std::string key_;
    std::string key_of_name_;
    std::string prefix_;
    std::string new_archive_;
    std::mutex lock_;
    Strings missing_archives_;
    std::optional<SubmitOutcome> obstacle_;
};

}  // namespace

SubmitReply submit_run(Cloud& cloud, const SubmitRequest& request) try {
    return Submit(cloud, request).run();
} catch (const snapshot::ChangingFile& error) {
    return {FileChanged{error}};
}

bool settle_run(Cloud& cloud, const std::string& token) {
    const bool is_queued = cloud.batch.find(token).state != "GONE";
    return cloud.bucket.claim(cloud.state_path(token, "owner"), is_queued ? "job" : "void") == "job";
}

}  // namespace jsub::backend::google
