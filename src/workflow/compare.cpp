#include "jsub/workflow/compare.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <set>

#include "jsub/config/store.hpp"
#include "jsub/snapshot/reading.hpp"
#include "jsub/util/archive.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/process.hpp"
#include "jsub/workflow/shipment.hpp"

namespace jsub::workflow {
namespace {

Strings facts_of(const Project& project) {
    const jobfile::JobSpec& spec = project.spec;
    const jobfile::Environment& environment = spec.environment;
    Strings facts;
    const auto add = [&](std::string_view kind, const Strings& values) {
        for (const std::string& value : values) {
            if (!value.empty()) facts.push_back(fmt::format("{}: {}", kind, value));
        }
    };
    const snapshot::Origin origin =
        project.frozen ? project.frozen->origin : snapshot::OriginQuery(project.folder).answer();
    add("commit", {origin.commit.empty() ? "" : origin.commit.substr(0, 12) + (origin.dirty ? ", with edits" : "")});
    add("entrypoint", spec.entrypoint);
    add("setup", spec.setup);
    slurm::Options options;
    options.set_all(spec.options);
    for (const slurm::Option& option : options.in_force())
        add("option", {option.name + (option.value ? '=' + *option.value : "")});
    for (const auto& variable : spec.variables)
        add("env", {variable.name + (variable.value ? '=' + *variable.value : "")});
    add("module", spec.modules);
    add("environment", {environment.name, environment.venv, environment.container});
    add("channel", environment.channels);
    add("dependency", environment.dependencies);
    add("pip", environment.pip);
    for (const auto& dataset : spec.datasets)
        add("dataset", {std::string(trim(join({dataset.name, dataset.path + dataset.sha256}, " ")))});
    for (const Strings& cell : spec.sweep.cells) add("cell", {jobfile::describe_cell(spec.sweep.keys, cell)});
    return facts;
}

Strings only_in(const Strings& some, const Strings& others) {
    const std::set<std::string> known(others.begin(), others.end());
    Strings rest = some;
    std::erase_if(rest, [&](const std::string& fact) { return known.contains(fact); });
    return rest;
}

// The files of one side, which can be read from its packs or its folder.
class Side {
public:
    Side(const Project& project, const config::Profile& profile, fs::path packs)
        : project_(project), packs_(std::move(packs)) {
        if (!project.frozen) scan_ = scan_for(profile, project.folder);
    }

    // Each file's kind and content, in short.
    [[nodiscard]] std::map<std::string, std::string> digests() const {
        std::map<std::string, std::string> found;
        for_each_file([&](const std::string& path, std::uint64_t mode, const auto& read) {
            Sha256 hash;
            read([&](std::string_view bytes) { hash.add(bytes); });
            found[path] = (S_ISLNK(mode) ? 'l' : (mode & S_IXUSR) != 0 ? 'x' : 'f') + hash.finish();
        });
        return found;
    }

    // A link is written as a file that holds its target, which is how git shows one.
    void extract(const std::set<std::string>& paths, const fs::path& folder) const {
        fs::create_directories(folder);
        for_each_file([&](const std::string& path, std::uint64_t mode, const auto& read) {
            if (!paths.contains(path) || path.starts_with('/') || is_among("..", split(path, '/'))) return;
            fs::create_directories((folder / path).parent_path());
            std::ofstream file(folder / path, std::ios::binary);
            read([&](std::string_view bytes) { file << bytes; });
            if (S_ISREG(mode) && (mode & S_IXUSR) != 0)
                fs::permissions(folder / path, fs::perms::owner_exec, fs::perm_options::add);
        });
    }

private:
    void for_each_file(const MemberVisitor& visit) const {
        for (const snapshot::File& file : scan_.files) {
            visit(file.path, file.stamp.mode, [&](const Sink& sink) {
                snapshot::read_project_file(
                    scan_.folder, file.path, [](const auto&) {}, sink);
            });
        }
        const Strings steps = project_.frozen ? project_.frozen->snapshot : Strings{};
        for (auto step = steps.begin(); step != steps.end();) {
            const auto next =
                std::find_if(step + 1, steps.end(), [](const std::string& entry) { return !entry.starts_with("./"); });
            const std::set<std::string> dropped(step + 1, next);
            for_each_member(packs_ / *step, [&](const std::string& path, std::uint64_t mode, const auto& read) {
                if (!dropped.contains("./" + path)) visit(path, mode, read);
            });
            step = next;
        }
    }

    const Project& project_;
    fs::path packs_;
    snapshot::Scan scan_;
};

void fetch_packs(Cluster& cluster, const Project& before, const Project& after, const fs::path& folder) {
    std::set<std::string> packs;
    for (const Project* project : {&before, &after}) {
        for (const std::string& step : project->frozen ? project->frozen->snapshot : Strings{}) {
            if (!contains(step, "/")) packs.insert(step);
        }
    }
    std::map<std::string, std::ofstream> files;
    for (const std::string& pack : packs) files["stream " + pack].open(folder / pack, std::ios::binary);
    std::uint64_t done = 0;
    remote::Request request{{"send_packs"}, {{"packs", Strings(packs.begin(), packs.end())}}};
    request.on_stream = [&](const std::string& section, std::string_view bytes) {
        files.at(section) << bytes;
        cluster.events().progress("Fetching", done += bytes.size(), 0);
    };
    cluster.call_plainly(request);
}

}  // namespace

Difference compare_projects(Cluster& cluster, const Project& before, const Project& after) {
    Strings old_facts = facts_of(before);
    Strings new_facts = facts_of(after);
    if (before.frozen && after.frozen) {
        old_facts.push_back("build: " + before.frozen->environment);
        new_facts.push_back("build: " + after.frozen->environment);
    }
    Difference difference{only_in(old_facts, new_facts), only_in(new_facts, old_facts), {}, {}};
    if (before.frozen && after.frozen && before.frozen->snapshot == after.frozen->snapshot) return difference;

    const TemporaryFolder scratch;
    fetch_packs(cluster, before, after, scratch.path());
    const Side old_side(before, cluster.profile(), scratch.path());
    const Side new_side(after, cluster.profile(), scratch.path());
    auto old_files = old_side.digests();
    auto new_files = new_side.digests();
    std::set<std::string> paths;
    for (const auto& [path, digest] : old_files) {
        if (new_files[path] != digest) paths.insert(path);
    }
    for (const auto& [path, digest] : new_files) {
        if (old_files[path] != digest) paths.insert(path);
    }
    for (const std::string& path : paths)
        difference.files.push_back({path, old_files[path].empty()   ? "added"
                                          : new_files[path].empty() ? "removed"
                                                                    : "changed"});

    old_side.extract(paths, scratch.path() / "a");
    new_side.extract(paths, scratch.path() / "b");
    difference.patch = run_process({{"git", "-C", scratch.path(), "-c", "core.quotePath=false", "diff", "--no-index",
                                     "--no-prefix", "--no-color", "--no-ext-diff", "a", "b"}})
                           .output;
    return difference;
}

}  // namespace jsub::workflow
