#include "jsub/backend/google/batch.hpp"

#include <fmt/format.h>

#include "jsub/util/hash.hpp"
#include "jsub/util/parallel.hpp"

namespace jsub::backend::google {
namespace {

// Only the latest say anything that still holds.
constexpr size_t events_kept = 20;

// It is a UUID that depends only on the token.
std::string request_id(const std::string& token) {
    const std::string hash = sha256(token);
    return fmt::format("{}-{}-4{}-8{}-{}", hash.substr(0, 8), hash.substr(8, 4), hash.substr(12, 3), hash.substr(15, 3),
                       hash.substr(18, 12));
}

BatchTask task_in(const Json& status) {
    BatchTask task{status.value("state", "")};
    for (const Json& event : status.value("statusEvents", Json::array())) {
        if (event.contains("taskExecution")) task.exit_code = event["taskExecution"].value("exitCode", 0);
    }
    return task;
}

}  // namespace

std::string format_batch_job(const BatchJob& job) {
    Json tasks = Json::array();
    for (const auto& [index, task] : job.tasks) tasks.push_back({index, task.state, task.exit_code.value_or(-1)});
    return dump({{"state", job.state}, {"updated", job.updated}, {"events", job.events}, {"tasks", tasks}});
}

BatchJob parse_batch_job(std::string_view text) {
    const Json stored = Json::parse(text, nullptr, false);
    if (!stored.is_object()) return {"GONE"};
    BatchJob job{stored.at("state"), stored.at("updated"), stored.at("events")};
    for (const Json& task : stored.at("tasks"))
        job.tasks[task.at(0)] = {task.at(1), task.at(2) == -1 ? std::nullopt : std::optional(task.at(2).get<int>())};
    return job;
}

std::string Batch::jobs_path() const {
    return fmt::format("v1/projects/{}/locations/{}/jobs", profile_.project, profile_.region);
}

void Batch::create(const std::string& token, const Json& job) {
    api_.call({Service::batch,
               "POST",
               fmt::format("{}?jobId={}&requestId={}", jobs_path(), batch_name(token), request_id(token)),
               job,
               {409}});
}

BatchJob Batch::find(const std::string& token) {
    const ApiReply reply = api_.call({Service::batch,
                                      "GET",
                                      fmt::format("{}/{}?fields=status,updateTime", jobs_path(), batch_name(token)),
                                      {},
                                      {404}});
    if (!reply.is_success()) return {"GONE"};
    const Json status = reply.body.value("status", Json::object());
    BatchJob job{status.value("state", "QUEUED"), parse_time(reply.body.value("updateTime", ""))};
    for (const Json& event : status.value("statusEvents", Json::array()))
        job.events.push_back(event.value("description", "").substr(0, 1000));
    if (job.events.size() > events_kept) job.events.erase(job.events.begin(), job.events.end() - events_kept);
    return job;
}

std::map<size_t, BatchTask> Batch::list_tasks(const std::string& token) {
    std::map<size_t, BatchTask> tasks;
    api_.list(Service::batch, fmt::format("{}/{}/taskGroups/group0/tasks?pageSize=500", jobs_path(), batch_name(token)),
              [&](const Json& page) {
                  for (const Json& task : page.value("tasks", Json::array())) {
                      const std::string name = task.value("name", "");
                      if (const auto index = parse_number<size_t>(split(name, '/').back()))
                          tasks[*index] = task_in(task.value("status", Json::object()));
                  }
              });
    return tasks;
}

void Batch::cancel(const std::string& token) {
    // It refuses for a job that has just ended.
    api_.call({Service::batch,
               "POST",
               fmt::format("{}/{}:cancel", jobs_path(), batch_name(token)),
               Json::object(),
               {400, 404, 409}});
}

std::string Batch::store_secrets(const std::string& token, const Strings& secrets, std::chrono::seconds lifetime) {
    const std::string all = fmt::format("projects/{}/secrets", profile_.project);
    std::string name = all + '/' + batch_name(token);
    const Json replicas = Json::array({Json{{"location", profile_.region}}});
    api_.call(
        {Service::secretmanager,
         "POST",
         fmt::format("v1/{}?secretId={}", all, batch_name(token)),
         {{"replication", {{"userManaged", {{"replicas", replicas}}}}}, {"ttl", fmt::format("{}s", lifetime.count())}},
         {409}});
    // The VM encrypts with the first field what else of the job may have a secret in it.
    std::string payload = random_hex(64) + '\0';
    for (const std::string& secret : secrets) payload += secret + '\0';
    const Json binding = {{"role", "roles/secretmanager.secretAccessor"},
                          {"members", Strings{"serviceAccount:" + service_account_of(profile_.found.site)}}};
    in_parallel({[&] {
                     api_.call({Service::secretmanager,
                                "POST",
                                "v1/" + name + ":addVersion",
                                {{"payload", {{"data", encode_base64(payload)}}}}});
                 },
                 [&] {
                     api_.call({Service::secretmanager,
                                "POST",
                                "v1/" + name + ":setIamPolicy",
                                {{"policy", {{"bindings", Json::array({binding})}}}}});
                 }});
    return name;
}

void Batch::remove_secrets(const std::string& token) {
    // It expires anyway, so a user who may not remove it can still see the job.
    api_.call({Service::secretmanager,
               "DELETE",
               fmt::format("v1/projects/{}/secrets/{}", profile_.project, batch_name(token)),
               {},
               {403, 404}});
}

std::string batch_name(const std::string& token) {
    return "jsub-" + token;
}

std::string service_account_of(const std::string& project_number) {
    return project_number + "-compute@developer.gserviceaccount.com";
}

}  // namespace jsub::backend::google
