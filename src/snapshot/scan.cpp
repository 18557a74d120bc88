#include "jsub/snapshot/scan.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <deque>
#include <future>
#include <map>

#include "jsub/snapshot/empty_folders.hpp"
#include "jsub/snapshot/folder_listing.hpp"
#include "jsub/snapshot/git.hpp"
#include "jsub/snapshot/home.hpp"
#include "jsub/snapshot/ignore_rules.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/interrupt.hpp"
#include "jsub/util/parallel.hpp"

namespace jsub::snapshot {
namespace {

class Walker {
public:
    Walker(const fs::path& folder, const Limits& limits, fs::path scratch, const Strings& withheld)
        : rules_(read_file(folder / ".jsubignore").value_or("")),
          limits_(limits),
          scratch_(std::move(scratch)),
          withheld_(withheld) {
        scan_.folder = folder;
    }

    Scan run(const std::function<Strings()>& known_folders) {
        auto listing = std::async(std::launch::async, [this, begin = inherit_interrupts()] {
            begin();
            listings_.emplace_back(scan_.folder, "", scratch_);
        });
        if (known_folders) read_ahead(known_folders());
        // Ctrl-C also ends git, and that is no failure of its own.
        listing.wait();
        throw_if_interrupted();
        listing.get();
        walk("", listings_.front(), std::nullopt);
        if (scan_.files.empty() && !scan_.left_out.empty()) {
            throw Error(Fault::failed,
                        fmt::format("every file in {} is ignored, so there is nothing to send",
                                    printable(scan_.folder.string())),
                        "Bring files back in .jsubignore, with lines such as `!*.py`.");
        }
        if (scan_.bytes > limits_.bytes) {
            refuse(fmt::format("{}, and the limit is {}", format_size(scan_.bytes), format_size(limits_.bytes)),
                   "max_size", false);
        }
        std::ranges::sort(scan_.left_out);
        std::ranges::sort(scan_.links_leading_out);
        scan_.empty_folders = find_empty_folders(scan_.folder, std::move(bare_), rules_);
        find_dangling_links();
        return std::move(scan_);
    }

private:
    void read_ahead(const Strings& prefixes) {
        std::vector<std::optional<FolderListing>*> places;
        for (const std::string& prefix : prefixes) places.push_back(&read_ahead_[prefix]);
        std::atomic<size_t> entries = 0;
        in_parallel(prefixes.size(), [&](size_t i) {
            try {
                if (entries > limits_.files) return;
                entries += places[i]->emplace(list_folder(scan_.folder, prefixes[i])).entries.size();
            } catch (const Error& error) {
                // The folder may be ignored by now. If not, the walk fails there.
                if (error.fault() == Fault::interrupted) throw;
            }
        });
        scan_.files.reserve(entries);
    }

    [[nodiscard]] FolderListing* find_read_ahead(const std::string& prefix) {
        const auto found = read_ahead_.find(prefix);
        if (found == read_ahead_.end()) return nullptr;
        std::optional<FolderListing>& listing = found->second;
        return listing ? &*listing : nullptr;
    }

    // `prefix` is empty or ends in a slash. `inherited` is what .jsubignore says of the folders above.
    // The files are kept in the order of their paths.
    void walk(const std::string& prefix, const GitListing& git, std::optional<Verdict> inherited) {
        FolderListing* known = find_read_ahead(prefix);
        FolderListing folder = known != nullptr ? std::move(*known) : list_folder(scan_.folder, prefix);
        if ((errno = folder.error_number) != 0) {
            if (errno == ENOENT || (!prefix.empty() && !git.has(prefix.substr(0, prefix.size() - 1)))) return;
            throw_errno("cannot read " + (scan_.folder / prefix).string());
        }
        for (File& file : folder.entries) {
            if (S_ISDIR(file.stamp.mode)) {
                visit_folder(file.path.substr(0, file.path.size() - 1), git, inherited);
            } else if (!is_among(file.path, withheld_)) {
                visit_file(std::move(file), git, inherited);
            }
        }
    }

    void visit_file(File file, const GitListing& git, std::optional<Verdict> inherited) {
        const GitListing::Kind kind = git.kind_of(file.path);
        const std::optional<Verdict> own = rules_.judge(file.path, false);
        const std::optional<Verdict> verdict = own ? own : inherited;
        if (verdict ? verdict == Verdict::keep : kind != GitListing::Kind::absent) {
            file.is_asked_for =
                kind == GitListing::Kind::tracked || own || (inherited && is_in_named_hidden_folder(file.path));
            keep(std::move(file));
        } else {
            scan_.left_out.push_back(std::move(file.path));
        }
    }

    void visit_folder(const std::string& path, const GitListing& git, std::optional<Verdict> inherited) {
        const std::string folder = scan_.folder.native() + '/' + path;
        std::optional<Verdict> verdict = rules_.judge(path, true);
        const FolderListing* known = find_read_ahead(path + '/');
        const bool may_be_environment = known == nullptr || known->may_be_environment;
        const bool may_have_git = known == nullptr || known->has_git;
        if (!verdict) verdict = may_be_environment && is_environment(folder) ? Verdict::drop : inherited;

        const size_t kept_before = scan_.files.size();
        const size_t left_before = scan_.left_out.size();
        const size_t bare_before = bare_.size();
        const bool wanted = verdict ? verdict == Verdict::keep : git.has(path) || rules_.keeps_anywhere();
        std::error_code unreadable;
        if (!wanted && !rules_.names_something_in(path)) {
            if (!fs::is_empty(folder, unreadable)) scan_.left_out.push_back(path + '/');
        } else if (!verdict && may_have_git && git.has(path) && fs::exists(folder + "/.git", unreadable)) {
            walk(path + '/', listings_.emplace_back(scan_.folder, path + '/', scratch_), verdict);
        } else {
            walk(path + '/', git, verdict);
        }
        if (scan_.files.size() > kept_before) return;
        if (scan_.left_out.size() > left_before) {
            scan_.left_out.resize(left_before);
            scan_.left_out.push_back(path + '/');
        }
        // The only folder that git tracks as such is a submodule.
        if (wanted && git.kind_of(path) == GitListing::Kind::tracked && fs::is_empty(folder, unreadable))
            scan_.unfetched_submodules.push_back(path);
        const auto first_below = bare_.begin() + static_cast<std::ptrdiff_t>(bare_before);
        bare_.erase(std::remove_if(first_below, bare_.end(),
                                   [](const BareFolder& below) { return below.verdict != Verdict::keep; }),
                    bare_.end());
        bare_.push_back({path, &git, verdict});
    }

    // `!.ssh/` asks for keys, but `!data/` does not ask for one that has strayed there.
    [[nodiscard]] bool is_in_named_hidden_folder(const fs::path& path) const {
        for (fs::path folder = path.parent_path(); !folder.empty(); folder = folder.parent_path()) {
            if (folder.filename().string().starts_with('.') && rules_.judge(folder.string(), true) == Verdict::keep)
                return true;
        }
        return false;
    }

    void find_dangling_links() {
        for (const std::string& link : inner_links_) {
            std::error_code dangles;
            const std::string target = fs::canonical(scan_.folder / link, dangles).lexically_relative(scan_.folder);
            const auto is_sent = [&](const std::string& start, bool is_whole) {
                const auto next = std::ranges::lower_bound(scan_.files, start, {}, &File::path);
                return next != scan_.files.end() && (is_whole ? next->path == start : next->path.starts_with(start));
            };
            const bool arrives = target == "." || is_sent(target, true) || is_sent(target + '/', false) ||
                                 std::ranges::binary_search(scan_.empty_folders, "./" + target);
            if (dangles || (!arrives && !target.starts_with("../"))) scan_.dangling_links.push_back(link);
        }
        std::ranges::sort(scan_.dangling_links);
    }

    void keep(File file) {
        if (S_ISLNK(file.stamp.mode)) {
            std::error_code gone;
            const fs::path target = fs::read_symlink(scan_.folder / file.path, gone);
            (leads_out(file.path, target) ? scan_.links_leading_out : inner_links_).push_back(file.path);
        }
        scan_.bytes += file.stamp.size;
        scan_.files.push_back(std::move(file));
        if (scan_.files.size() > limits_.files)
            refuse(fmt::format("more than {} files", limits_.files), "max_files", true);
    }

    [[noreturn]] void refuse(const std::string& amount, std::string_view setting, bool by_count) const {
        std::map<std::string, std::uint64_t> weights;
        for (const File& file : scan_.files) {
            const size_t slash = file.path.find('/');
            weights[slash == std::string::npos ? file.path : file.path.substr(0, slash + 1)] +=
                by_count ? 1 : file.stamp.size;
        }
        std::multimap<std::uint64_t, std::string, std::greater<>> ranked;
        for (const auto& [name, weight] : weights) ranked.emplace(weight, name);
        Strings largest;
        for (const auto& [weight, name] : ranked) {
            if (largest.size() == 3) break;
            largest.push_back(
                fmt::format("{} ({})", printable(name), by_count ? count_of(weight, "file") : format_size(weight)));
        }
        throw Error(Fault::failed,
                    fmt::format("the project has {}; the largest parts are {}", amount, join(largest, ", ")),
                    fmt::format("List data in .jsubignore, and send it once with `jsub upload` or use `datasets`. "
                                "`jsub config set {} N` moves the limit.",
                                setting));
    }

    IgnoreRules rules_;
    Limits limits_;
    fs::path scratch_;
    const Strings& withheld_;
    Scan scan_;
    std::deque<GitListing> listings_;
    std::map<std::string, std::optional<FolderListing>> read_ahead_;
    std::vector<BareFolder> bare_;
    Strings inner_links_;
};

}  // namespace

Stamp stamp_of(const struct stat& status) {
    const auto nanoseconds = [](const timespec& time) {
        return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
    };
#ifdef __APPLE__
    const timespec& modified = status.st_mtimespec;
    const timespec& changed = status.st_ctimespec;
#else
    const timespec& modified = status.st_mtim;
    const timespec& changed = status.st_ctim;
#endif
    return {static_cast<std::uint64_t>(status.st_size), status.st_mode, status.st_ino, nanoseconds(modified),
            nanoseconds(changed)};
}

Stamp stamp_at(const fs::path& path) {
    struct stat status {};
    return lstat(path.c_str(), &status) == 0 ? stamp_of(status) : Stamp{};
}

bool leads_out(const fs::path& path, const fs::path& target) {
    const fs::path reached = (path.parent_path() / target).lexically_normal();
    return target.is_absolute() || (!reached.empty() && *reached.begin() == "..");
}

Scan scan_project(const fs::path& folder, const Limits& limits, const fs::path& scratch, const Strings& withheld,
                  const std::function<Strings()>& known_folders) {
    if (is_home_or_above(folder)) {
        throw Error(Fault::usage,
                    fmt::format("{} is a home folder or holds one, so it cannot be sent as a project",
                                printable(folder.string())),
                    "Put the job file and its code in a folder of their own.");
    }
    return Walker(folder, limits, scratch, withheld).run(known_folders);
}

}  // namespace jsub::snapshot
