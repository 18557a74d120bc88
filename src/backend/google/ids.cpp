#include "jsub/backend/google/ids.hpp"

#include "jsub/backend/cache.hpp"

namespace jsub::backend::google {
namespace {

fs::path last_id_file(const Cloud& cloud) {
    return cache_folder_of(cloud.profile) / "last_id";
}

std::int64_t highest_id_in(const std::vector<Object>& objects) {
    std::int64_t highest = 0;
    for (const Object& object : objects) highest = std::max(highest, parse_number(object.name()).value_or(0));
    return highest;
}

}  // namespace

std::vector<RunId> list_ids(Cloud& cloud) {
    std::vector<RunId> ids;
    for (const Object& object : cloud.bucket.list(cloud.path("ids/"))) {
        if (object.size == 0) continue;
        ids.push_back({object.name(), cloud.bucket.read(object).value_or(""), object.note("project"),
                       object.note("first"), !object.note("secrets").empty(), object.created});
    }
    std::ranges::sort(ids, {}, [](const RunId& run) { return std::pair(run.created, parse_number(run.id)); });
    return ids;
}

std::string claim_id(Cloud& cloud, const RunId& run) {
    Metadata metadata = {{"project", run.project}, {"first", run.first_token}};
    if (run.has_secrets) metadata["secrets"] = "yes";
    for (std::int64_t last = parse_number(read_file(last_id_file(cloud)).value_or("")).value_or(0);;) {
        std::string id = std::to_string(last + 1);
        if (cloud.bucket.claim(cloud.path("ids/" + id), run.token, metadata) == run.token) {
            save_to_cache(last_id_file(cloud), id);
            return id;
        }
        last = highest_id_in(cloud.bucket.list(cloud.path("ids/")));
    }
}

void give_back_id(Cloud& cloud, const std::string& id) {
    // A request that is repeated must not remove the next claim.
    if (const auto own = cloud.bucket.find(cloud.path("ids/" + id))) cloud.bucket.remove_if_unchanged(*own);
    save_to_cache(last_id_file(cloud), std::to_string(parse_number(id).value() - 1));
}

void retire_id(Cloud& cloud, const std::string& id) {
    cloud.bucket.write(cloud.path("ids/" + id), "");
}

}  // namespace jsub::backend::google
