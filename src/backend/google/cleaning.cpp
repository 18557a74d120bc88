#include "jsub/backend/google/cleaning.hpp"

#include "jsub/backend/google/environments.hpp"
#include "jsub/backend/google/runs.hpp"
#include "jsub/job/token.hpp"
#include "jsub/util/parallel.hpp"

namespace jsub::backend::google {
namespace {

// Anything younger may belong to a submit or a build that is going on.
constexpr std::int64_t seconds_until_left_over = std::int64_t{3} * 24 * 3600;

void add_amount(Amount& amount, const Amount& more) {
    amount = {amount.files + more.files, amount.bytes + more.bytes};
}

std::uint64_t remove_run(Cloud& cloud, const RunId& run, bool apply) {
    if (apply) {
        cloud.batch.cancel(run.token);
        if (run.has_secrets) cloud.batch.remove_secrets(run.token);
        retire_id(cloud, run.id);
    }
    return remove_objects(cloud, cloud.bucket.list(cloud.profile.run_folder(run.token) + '/'), apply).bytes;
}

// The runs of builds, of submits that broke off, and of a `clean` that did.
Strings remove_leftovers(Cloud& cloud, std::vector<RunId> ids, bool apply, Amount& freed) {
    const auto is_old = [](const std::string& token) {
        return job::time_of_token(token) < unix_time() - seconds_until_left_over;
    };
    std::set<std::string> with_ids;
    for (const RunId& id : ids) with_ids.insert(id.token);
    for (const Object& folder : cloud.bucket.list_top(cloud.path("runs/"))) {
        if (!with_ids.contains(folder.name()) && is_old(folder.name()))
            add_amount(freed, {1, remove_objects(cloud, cloud.bucket.list(folder.path), apply).bytes});
    }
    std::erase_if(ids, [&](const RunId& id) { return !is_old(id.token); });
    Strings removed;
    for (const Run& run : read_runs(cloud, ids, true)) {
        if (run.job || !run.batch || (run.state.contains("owner") && run.state.at("owner") != "void")) continue;
        add_amount(freed, {1, remove_run(cloud, run.id, apply)});
        removed.push_back(run.id.token);
    }
    return removed;
}

Amount free_unneeded(Cloud& cloud, const std::vector<Object>& objects, const std::set<std::string>& needed,
                     bool apply) {
    Amount freed;
    for (const Object& object : objects) {
        if (needed.contains(object.path) || object.updated > unix_time() - seconds_in_use) continue;
        if (!apply || cloud.bucket.remove_if_unchanged(object)) add_amount(freed, {1, object.size});
    }
    return freed;
}

}  // namespace

Amount remove_objects(Cloud& cloud, const std::vector<Object>& objects, bool apply) {
    if (apply) in_parallel(objects.size(), [&](size_t i) { cloud.bucket.remove(objects[i].path); });
    Amount amount;
    for (const Object& object : objects) add_amount(amount, {1, object.size});
    return amount;
}

std::set<std::string> needs_of(Cloud& cloud, const Strings& tokens) {
    std::set<std::string> needed;
    std::mutex lock;
    in_parallel(tokens.size(), [&](size_t i) {
        RunContents files = unpack_run(cloud.bucket.read(cloud.profile.run_folder(tokens[i]) + "/files").value_or(""));
        const std::scoped_lock guard(lock);
        needed.insert(files["env"]);
        for (const std::string& step : fields_of(files["snapshot"])) {
            if (!step.starts_with("./")) needed.insert(cloud.archive_path(step));
        }
    });
    return needed;
}

CleanReport clean_bucket(Cloud& cloud, const Strings& trim, const Strings& remove, bool apply) {
    // These are listed before the runs. A submit that comes later touches what it needs, which then stays.
    const std::vector<Object> archives = cloud.bucket.list(cloud.path("packs/"));
    const std::vector<Object> builds = cloud.bucket.list(cloud.path("envs/"));
    const std::vector<RunId> ids = list_ids(cloud);
    CleanReport report;
    const Strings left_over =
        remove.empty() ? remove_leftovers(cloud, ids, apply, report.amounts["leftovers"]) : Strings{};
    Strings staying;
    for (const RunId& run : ids) {
        if (is_among(run.token, remove)) {
            add_amount(report.amounts["runs"], {1, report.sizes[run.token] = remove_run(cloud, run, apply)});
        } else if (!is_among(run.token, left_over)) {
            staying.push_back(run.token);
        }
    }
    std::vector<std::uint64_t> sizes(apply ? 0 : trim.size());
    in_parallel(sizes.size(), [&](size_t i) {
        sizes[i] = remove_objects(cloud, cloud.bucket.list(cloud.profile.run_folder(trim[i]) + '/'), false).bytes;
    });
    for (size_t i = 0; i < sizes.size(); ++i) report.sizes[trim[i]] = sizes[i];

    std::set<std::string> needed = needs_of(cloud, staying);
    for (const Object& name : cloud.bucket.list(cloud.path("names/"))) {
        if (const auto build = find_named_build(cloud, name.name())) needed.insert(build->path);
    }
    report.amounts["packs"] = free_unneeded(cloud, archives, needed, apply);
    report.amounts["environments"] = free_unneeded(cloud, builds, needed, apply);
    return report;
}

}  // namespace jsub::backend::google
