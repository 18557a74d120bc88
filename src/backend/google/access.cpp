#include "jsub/backend/google/access.hpp"

#include <fmt/format.h>

#include "jsub/util/display.hpp"

namespace jsub::backend::google {
namespace {

// The role that has each.
const std::map<std::string, std::string> project_permissions = {{"batch.jobs.create", "roles/batch.jobsEditor"},
                                                                {"batch.jobs.get", "roles/batch.jobsEditor"},
                                                                {"batch.jobs.delete", "roles/batch.jobsEditor"},
                                                                {"batch.tasks.list", "roles/batch.jobsEditor"}};
const Strings secret_permissions = {"secretmanager.secrets.create", "secretmanager.secrets.setIamPolicy"};
const Strings bucket_permissions = {"storage.objects.create", "storage.objects.delete", "storage.objects.get",
                                    "storage.objects.list", "storage.objects.update"};

bool grants(const Json& policy, const Strings& members, const Strings& roles) {
    return std::ranges::any_of(policy.value("bindings", Json::array()), [&](const Json& binding) {
        const Strings its_members = binding.value("members", Strings{});
        return (roles.empty() || is_among(binding.value("role", ""), roles)) &&
               std::ranges::find_first_of(its_members, members) != its_members.end();
    });
}

class AccessCheck {
public:
    explicit AccessCheck(Cloud& cloud) : cloud_(cloud), profile_(cloud.profile) {}

    std::string run() {
        const ApiReply project = on_project("GET", "");
        if (!project.is_success())
            throw Error(Fault::not_found, fmt::format("there is no project {} that you may see", profile_.project),
                        "`gcloud projects list` shows the ids of yours.");
        std::string number = project.body.value("projectNumber", "");
        account_ = "serviceAccount:" + service_account_of(number);
        check_apis(number);
        check_own_roles();
        const Json bucket_policy = check_bucket();
        check_roles_of_vms(bucket_policy);
        if (commands_.empty()) return number;
        throw Error(Fault::failed,
                    fmt::format("the project {} is not ready: {}", profile_.project, join(faults_, "; ")),
                    "Run this, and then the same `jsub init` again:\n  " + join(commands_, "\n  "));
    }

private:
    ApiReply on_project(const std::string& method, const std::string& action, const Json& body = {}) {
        return cloud_.api.call(
            {Service::cloudresourcemanager, method, "v1/projects/" + profile_.project + action, body, {403, 404}});
    }

    ApiReply on_bucket(const std::string& rest) {
        return cloud_.api.call({Service::storage, "GET", "b/" + profile_.bucket + rest, {}, {403, 404}});
    }

    void lack(const std::string& fault, const std::string& command) {
        if (is_among(command, commands_)) return;
        faults_.push_back(fault);
        commands_.push_back(command);
    }

    [[nodiscard]] std::string grant_on_project(const std::string& member, const std::string& role) const {
        return fmt::format("gcloud projects add-iam-policy-binding {} --member={} --role={}", profile_.project, member,
                           role);
    }

    [[nodiscard]] std::string grant_on_bucket(const std::string& member, const std::string& role) const {
        return fmt::format("gcloud storage buckets add-iam-policy-binding gs://{} --member={} --role={}",
                           profile_.bucket, member, role);
    }

    void check_apis(const std::string& number) {
        std::string query;
        for (const char* name : {"batch", "compute", "logging", "secretmanager", "storage"})
            query += fmt::format("&names=projects/{}/services/{}.googleapis.com", number, name);
        const ApiReply reply =
            cloud_.api.call({Service::serviceusage,
                             "GET",
                             fmt::format("v1/projects/{}/services:batchGet?{}", number, query.substr(1)),
                             {},
                             {403}});
        if (!reply.is_success())
            return cloud_.events.note("You may not see which APIs the project has, so that was not checked.");
        Strings disabled;
        for (const Json& service : reply.body.value("services", Json::array())) {
            if (service.value("state", "") != "ENABLED")
                disabled.push_back(fs::path(service.value("name", "")).filename());
        }
        if (!disabled.empty())
            return lack("APIs are not enabled",
                        fmt::format("gcloud services enable {} --project={}", join(disabled, " "), profile_.project));
        const std::string location = fmt::format("v1/projects/{}/locations/{}", profile_.project, profile_.region);
        if (const long status = cloud_.api.call({Service::batch, "GET", location, {}, {400, 403, 404}}).status;
            status == 400 || status == 404)
            throw Error(Fault::usage, "Batch has no region " + profile_.region,
                        "Give one such as us-east1, with no zone's letter after it.");
    }

    void check_own_roles() {
        Strings asked = secret_permissions;
        for (const auto& [permission, role] : project_permissions) asked.push_back(permission);
        const ApiReply reply = on_project("POST", ":testIamPermissions", {{"permissions", asked}});
        const Strings given = reply.is_success() ? reply.body.value("permissions", Strings{}) : Strings{};
        for (const auto& [permission, role] : project_permissions) {
            if (!is_among(permission, given)) lack("you may not run jobs", grant_on_project(user_, role));
        }
        const std::string email(split(account_, ':').back());
        const ApiReply acting = cloud_.api.call(
            {Service::iam,
             "POST",
             fmt::format("v1/projects/{}/serviceAccounts/{}:testIamPermissions", profile_.project, email),
             {{"permissions", Strings{"iam.serviceAccounts.actAs"}}},
             {403, 404}});
        if (acting.is_success() && acting.body.value("permissions", Strings{}).empty()) {
            lack("you may not act as the VMs' service account",
                 fmt::format("gcloud iam service-accounts add-iam-policy-binding {} --project={} --member={} "
                             "--role=roles/iam.serviceAccountUser",
                             email, profile_.project, user_));
        }
        if (!std::ranges::all_of(secret_permissions,
                                 [&](const std::string& permission) { return is_among(permission, given); }))
            cloud_.events.note("A job with secrets needs a role that you lack:\n  " +
                               grant_on_project(user_, "roles/secretmanager.admin"));
    }

    void refuse_if_public(const Json& bucket, const ApiReply& policy) const {
        if (bucket.value("/iamConfiguration/publicAccessPrevention"_json_pointer, "") == "enforced") return;
        const Strings everyone = {"allUsers", "allAuthenticatedUsers"};
        const bool has_acls = !bucket.value("/iamConfiguration/uniformBucketLevelAccess/enabled"_json_pointer, false);
        const bool is_public =
            (policy.is_success() && grants(policy.body, everyone, {})) ||
            (has_acls && std::ranges::any_of(bucket.value("defaultObjectAcl", Json::array()), [&](const Json& rule) {
                 return is_among(rule.value("entity", ""), everyone);
             }));
        if (!is_public && policy.is_success()) return;
        throw Error(Fault::failed,
                    fmt::format("gs://{} {}, and would have your code and results", profile_.bucket,
                                is_public ? "is public" : "may be public, since you may not see who can read it"),
                    fmt::format("Give another bucket, or close this one:\n  gcloud storage buckets update gs://{} "
                                "--public-access-prevention",
                                profile_.bucket));
    }

    // A job replaces its checkpoint again and again.
    void note_kept_versions(const Json& bucket) const {
        if (bucket.value("/softDeletePolicy/retentionDurationSeconds"_json_pointer, "0") == "0" &&
            !bucket.value("/versioning/enabled"_json_pointer, false))
            return;
        cloud_.events.note(
            fmt::format("The bucket keeps what is replaced or deleted, and Google bills for that, which can be "
                        "terabytes of checkpoints. To stop it:\n"
                        "  gcloud storage buckets update gs://{} --clear-soft-delete --no-versioning",
                        profile_.bucket));
    }

    // Returns its policy, or null if that is not known.
    Json check_bucket() {
        const ApiReply bucket = on_bucket("?projection=full");
        if (bucket.status == 404) {
            lack("there is no bucket " + profile_.bucket,
                 fmt::format("gcloud storage buckets create gs://{} --project={} --location={} "
                             "--uniform-bucket-level-access --public-access-prevention --soft-delete-duration=0",
                             profile_.bucket, profile_.project, profile_.region));
            return Json::object();
        }
        const ApiReply policy = on_bucket("/iam?optionsRequestedPolicyVersion=3");
        const ApiReply given =
            on_bucket("/iam/testPermissions?permissions=" + join(bucket_permissions, "&permissions="));
        if (bucket.is_success()) {
            refuse_if_public(bucket.body, policy);
            note_kept_versions(bucket.body);
        }
        if (!bucket.is_success() || !given.is_success() ||
            given.body.value("permissions", Strings{}).size() < bucket_permissions.size())
            lack("you may not use the bucket, which may be someone else's",
                 grant_on_bucket(user_, "roles/storage.admin"));
        return policy.body;
    }

    // A role may also come from a group or a folder, which these policies do not show. Granting it again does no harm.
    void check_roles_of_vms(const Json& bucket_policy) {
        const ApiReply policy = on_project("POST", ":getIamPolicy", {{"options", {{"requestedPolicyVersion", 3}}}});
        if (!policy.is_success())
            return cloud_.events.note(
                "You may not see the roles of the VMs' service account, so those were not checked.");
        const Strings broad = {"roles/owner", "roles/editor"};
        const Strings of_storage = {"roles/storage.admin", "roles/storage.objectAdmin", "roles/storage.objectUser"};
        const bool is_editor = grants(policy.body, {account_}, broad);
        // A bucket of the same project is made with a role for its editors.
        const bool lets_editors =
            bucket_policy.empty() || grants(bucket_policy, {"projectEditor:" + profile_.project}, {});
        if (!is_editor && !grants(policy.body, {account_}, {"roles/batch.agentReporter"}))
            lack("the VMs may not report to Batch", grant_on_project(account_, "roles/batch.agentReporter"));
        if (!(is_editor && lets_editors) && !grants(policy.body, {account_}, of_storage) && !bucket_policy.is_null() &&
            !grants(bucket_policy, {account_}, of_storage))
            lack("the VMs may not use the bucket", grant_on_bucket(account_, "roles/storage.objectAdmin"));
    }

    Cloud& cloud_;
    const config::Profile& profile_;
    std::string user_ = "user:$(gcloud config get account)";
    std::string account_;
    Strings faults_;
    Strings commands_;
};

}  // namespace

std::string check_access(Cloud& cloud) {
    return AccessCheck(cloud).run();
}

}  // namespace jsub::backend::google
