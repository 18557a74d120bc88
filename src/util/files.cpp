#include "jsub/util/files.hpp"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "jsub/util/error.hpp"
#include "jsub/util/interrupt.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc declares it

namespace jsub {
namespace {

Fd open_lock_file(const fs::path& path) {
    make_private_folder(path.parent_path());
    Fd file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (!file) throw_errno("cannot open " + path.string());
    return file;
}

Fd wait_for_lock(const fs::path& path, int kind) {
    Fd file = open_lock_file(path);
    // A blocking flock would not notice an interrupt that another thread has got.
    while (flock(file.get(), kind | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK) throw_errno("cannot lock " + path.string());
        pause_for(std::chrono::milliseconds(5));
    }
    return file;
}

// Whether a failed read or write is worth repeating. Waits if the descriptor is non-blocking.
bool can_retry(int fd, short event) {
    throw_if_interrupted();
    if (errno != EAGAIN) return errno == EINTR;
    pollfd ready{fd, event, 0};
    poll(&ready, 1, -1);
    return true;
}

}  // namespace

Fd::~Fd() {
    if (number_ >= 0) close(number_);
}

TemporaryFolder::TemporaryFolder() {
    std::string name = fs::canonical(fs::temp_directory_path()) / "jsub-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw_errno("cannot create " + name);
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

void read_all(int fd, const std::string& name, const Sink& sink, size_t limit) {
    std::array<char, 1 << 16> buffer;
    size_t total = 0;
    while (const ssize_t count = read(fd, buffer.data(), buffer.size())) {
        if (count < 0 && !can_retry(fd, POLLIN)) throw_errno("cannot read " + name);
        if (count < 0) continue;
        sink({buffer.data(), static_cast<size_t>(count)});
        if ((total += count) > limit) return;
    }
}

bool is_in_background(int fd) {
    const pid_t foreground = tcgetpgrp(fd);
    return foreground > 0 && foreground != getpgrp();
}

bool write_all(int fd, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = write(fd, bytes.data(), bytes.size());
        if (count < 0 && !can_retry(fd, POLLOUT)) return false;
        if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
    }
    return true;
}

std::optional<std::string> read_file(const fs::path& path, size_t limit) {
    const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
    if (!file) throw_errno("cannot read " + path.string());
    std::string bytes;
    struct stat status {};
    if (fstat(file.get(), &status) == 0) bytes.reserve(std::min(static_cast<size_t>(status.st_size), limit));
    read_all(
        file.get(), path, [&](std::string_view piece) { bytes += piece; }, limit);
    return bytes;
}

void replace_file(const fs::path& path, std::string_view bytes) {
    make_private_folder(path.parent_path());
    const fs::path target = fs::weakly_canonical(path);
    std::string temporary = target.string() + ".XXXXXX";
    const Fd file(mkostemp(temporary.data(), O_CLOEXEC));
    if (!file) throw_errno("cannot write " + path.string());

    struct stat old {};
    if (stat(target.c_str(), &old) == 0) fchmod(file.get(), old.st_mode);
    if (!write_all(file.get(), bytes) || rename(temporary.c_str(), target.c_str()) != 0) {
        const int reason = errno;
        unlink(temporary.c_str());
        errno = reason;
        throw_errno("cannot write " + path.string());
    }
}

void make_private_folder(const fs::path& path) {
    if (path.empty() || fs::is_directory(path)) return;
    make_private_folder(path.parent_path());
    if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) throw_errno("cannot create " + path.string());
}

Fd try_lock(const fs::path& path) {
    Fd file = open_lock_file(path);
    if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
    if (errno != EWOULDBLOCK) throw_errno("cannot lock " + path.string());
    return {};
}

Fd lock(const fs::path& path) {
    return wait_for_lock(path, LOCK_EX);
}

Fd lock_shared(const fs::path& path) {
    return wait_for_lock(path, LOCK_SH);
}

std::optional<std::string> environment_variable(const std::string& name) {
    const char* value = std::getenv(name.c_str());
    return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::map<std::string, std::string> environment_variables() {
    std::map<std::string, std::string> variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        if (const auto halves = split(*entry, '=', 2); halves.size() == 2) variables.emplace(halves[0], halves[1]);
    }
    return variables;
}

fs::path home_folder() {
    if (const std::string home = environment_variable("HOME").value_or(""); !home.empty()) return home;
    const passwd* user = getpwuid(getuid());
    if (user == nullptr) throw Error(Fault::failed, "cannot find your home folder", "Set HOME.");
    return user->pw_dir;
}

Strings glob_in(const fs::path& base, const std::string& pattern) {
    std::string escaped;
    for (const char c : base.string()) escaped.append(contains("*?[\\", {&c, 1}) ? "\\" : "") += c;
    glob_t found{};
    glob((escaped + '/' + pattern).c_str(), 0, nullptr, &found);
    Strings paths;
    for (size_t i = 0; i < found.gl_pathc; ++i) paths.push_back(fs::path(found.gl_pathv[i]).lexically_relative(base));
    globfree(&found);
    return paths;
}

}  // namespace jsub
