#include "jsub/snapshot/contents.hpp"

#include <sys/stat.h>

#include <set>

#include "jsub/util/plain_text.hpp"

namespace jsub::snapshot {
namespace {

constexpr std::uint64_t smallest_key = 60;
constexpr std::uint64_t largest_key = 32 << 10;

bool is_credential_path(std::string_view path) {
    static const Strings names = {".ssh", ".aws", ".gnupg", ".kube", ".azure", ".netrc", ".pypirc", ".git-credentials"};
    const bool has_hidden_part = path.starts_with('.') || contains(path, "/.");
    if (has_hidden_part && (contains(path, ".config/gcloud") || path.ends_with(".docker/config.json"))) return true;
    if (path.ends_with(".p12") || path.ends_with(".pfx")) return true;
    return has_hidden_part &&
           std::ranges::any_of(split(path, '/'), [](std::string_view part) { return is_among(part, names); });
}

bool is_named_like_key(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    return name.starts_with("id_") || name.ends_with(".pem") || name.ends_with(".key") || name.ends_with(".ppk");
}

bool holds_private_key(const fs::path& folder, const File& file) {
    const bool may_fit = S_ISREG(file.stamp.mode) && file.stamp.size >= smallest_key && file.stamp.size <= largest_key;
    return may_fit && is_private_key(read_file(folder / file.path).value_or(""));
}

bool uses_lfs(const fs::path& project) {
    for (fs::path folder = project; folder != folder.parent_path(); folder = folder.parent_path()) {
        std::error_code unreadable;
        if (fs::is_regular_file(folder / ".gitattributes", unreadable) &&
            contains(read_file(folder / ".gitattributes").value_or(""), "filter=lfs"))
            return true;
        if (fs::exists(folder / ".git", unreadable)) break;
    }
    return false;
}

}  // namespace

bool is_private_key(std::string_view text) {
    if (!contains(text, "PRIVATE KEY") && !contains(text, "PuTTY-User-Key-File") && !contains(text, "AGE-SECRET-KEY-"))
        return false;
    text = without_byte_order_mark(text);
    // A program or a manual may mention these words too, so the file must start as a key's does.
    static const Strings starts = {"-----BEGIN ",  "---- BEGIN ",         "Bag Attributes", "Key Attributes",
                                   "Certificate:", "PuTTY-User-Key-File", "AGE-SECRET-KEY-"};
    for (std::string_view line : records(text)) {
        line = trim(line);
        if (line.empty() || line.starts_with('#')) continue;
        if (line.starts_with('{')) return contains(text, "\"private_key\"") && !contains(text, "\"nbformat\"");
        return std::ranges::any_of(starts, [&](const std::string& start) { return line.starts_with(start); });
    }
    return false;
}

bool is_lfs_pointer(const fs::path& path, std::uint64_t size) {
    constexpr std::uint64_t smallest = 120;
    constexpr std::uint64_t largest = 200;
    return size >= smallest && size <= largest && read_file(path).value_or("").starts_with("version https://git-lfs");
}

bool inspect_contents(Scan& scan, const std::vector<File>& fresh) {
    for (const File& file : uses_lfs(scan.folder) ? scan.files : fresh) {
        if (S_ISREG(file.stamp.mode) && is_lfs_pointer(scan.folder / file.path, file.stamp.size))
            scan.lfs_pointers.push_back(file.path);
    }
    std::set<std::string> keys;
    const bool is_all_private = is_credential_path(scan.folder.string());
    for (const File& file : fresh) {
        if (!file.is_asked_for && holds_private_key(scan.folder, file)) keys.insert(file.path);
    }
    for (const File& file : scan.files) {
        if (!file.is_asked_for && (is_all_private || is_credential_path(file.path) ||
                                   (is_named_like_key(file.path) && holds_private_key(scan.folder, file))))
            keys.insert(file.path);
    }
    if (keys.empty()) return false;
    for (const File& file : scan.files) scan.bytes -= keys.contains(file.path) ? file.stamp.size : 0;
    std::erase_if(scan.files, [&](const File& file) { return keys.contains(file.path); });
    scan.private_files.assign(keys.begin(), keys.end());
    return true;
}

}  // namespace jsub::snapshot
