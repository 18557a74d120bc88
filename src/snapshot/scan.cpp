#include "jsub/snapshot/scan.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <memory>
#include <unordered_set>

#include "jsub/snapshot/git.hpp"
#include "jsub/snapshot/ignore_rules.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/interrupt.hpp"

namespace jsub::snapshot {
namespace {

// What git lists in one repository, and every folder on the way there.
class GitListing {
public:
    GitListing(const fs::path& folder, const fs::path& scratch, size_t prefix_length)
        : text_(list_with_git(folder, scratch)), prefix_length_(prefix_length) {
        for (std::string_view path : records(text_, '\0')) {
            if (path.ends_with('/')) path.remove_suffix(1);
            while (paths_.insert(path).second && contains(path, "/")) path = path.substr(0, path.rfind('/'));
        }
    }
    GitListing(const GitListing&) = delete;
    GitListing& operator=(const GitListing&) = delete;

    [[nodiscard]] bool has(std::string_view path) const { return paths_.contains(path.substr(prefix_length_)); }

private:
    std::string text_;
    size_t prefix_length_;
    std::unordered_set<std::string_view> paths_;
};

class Walker {
public:
    Walker(const fs::path& folder, const Limits& limits, fs::path scratch, const Strings& withheld)
        : rules_(read_file(folder / ".jsubignore").value_or("")),
          limits_(limits),
          scratch_(std::move(scratch)),
          withheld_(withheld) {
        scan_.folder = folder;
    }

    Scan run() {
        walk("", GitListing(scan_.folder, scratch_, 0), std::nullopt);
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
        std::ranges::sort(scan_.files, {}, &File::path);
        std::ranges::sort(scan_.left_out);
        std::ranges::sort(scan_.links_leading_out);
        return std::move(scan_);
    }

private:
    // `prefix` is empty or ends in a slash. `inherited` is what .jsubignore says of the folders above.
    void walk(const std::string& prefix, const GitListing& git, std::optional<Verdict> inherited) {
        throw_if_interrupted();
        const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir((scan_.folder / prefix).c_str()), closedir);
        if (!folder && (errno == ENOENT || (!prefix.empty() && !git.has(prefix.substr(0, prefix.size() - 1))))) return;
        if (!folder) throw_errno("cannot read " + (scan_.folder / prefix).string());

        while (const dirent* entry = readdir(folder.get())) {
            const std::string_view name = entry->d_name;
            if (name == "." || name == ".." || name == ".git" || name == ".jsub-partial") continue;
            std::string path = prefix + entry->d_name;
            struct stat status {};
            if (fstatat(dirfd(folder.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
                if (errno != ENOENT) throw_errno("cannot read " + (scan_.folder / path).string());
            } else if (S_ISDIR(status.st_mode)) {
                visit_folder(path, dirfd(folder.get()), git, inherited);
            } else if ((S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) && !is_among(path, withheld_)) {
                const Verdict by_git = git.has(path) ? Verdict::keep : Verdict::drop;
                if (rules_.judge(path, false).value_or(inherited.value_or(by_git)) == Verdict::keep) {
                    keep({std::move(path), stamp_of(status)});
                } else {
                    scan_.left_out.push_back(std::move(path));
                }
            }
        }
    }

    void visit_folder(const std::string& path, int parent, const GitListing& git, std::optional<Verdict> inherited) {
        const auto holds = [&, name = path.substr(path.rfind('/') + 1)](const char* child) {
            return faccessat(parent, (name + child).c_str(), F_OK, 0) == 0;
        };
        std::optional<Verdict> verdict = rules_.judge(path, true);
        if (!verdict) verdict = holds("/pyvenv.cfg") || holds("/conda-meta") ? Verdict::drop : inherited;

        const size_t kept_before = scan_.files.size();
        const size_t left_before = scan_.left_out.size();
        const bool wanted = verdict ? verdict == Verdict::keep : git.has(path) || rules_.keeps_anywhere();
        if (!wanted && !rules_.names_something_in(path)) {
            std::error_code unreadable;
            if (!fs::is_empty(scan_.folder / path, unreadable)) scan_.left_out.push_back(path + '/');
        } else if (!verdict && git.has(path) && holds("/.git")) {
            walk(path + '/', GitListing(scan_.folder / path, scratch_, path.size() + 1), verdict);
        } else {
            walk(path + '/', git, verdict);
        }
        if (scan_.files.size() == kept_before && scan_.left_out.size() > left_before) {
            scan_.left_out.resize(left_before);
            scan_.left_out.push_back(path + '/');
        }
    }

    void keep(File file) {
        if (S_ISLNK(file.stamp.mode)) {
            std::error_code gone;
            const fs::path target = fs::read_symlink(scan_.folder / file.path, gone);
            const fs::path reached = (fs::path(file.path).parent_path() / target).lexically_normal();
            if (target.is_absolute() || (!reached.empty() && *reached.begin() == ".."))
                scan_.links_leading_out.push_back(file.path);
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

Scan scan_project(const fs::path& folder, const Limits& limits, const fs::path& scratch, const Strings& withheld) {
    return Walker(folder, limits, scratch, withheld).run();
}

}  // namespace jsub::snapshot
