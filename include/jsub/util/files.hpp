#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "jsub/util/text.hpp"

namespace jsub {

namespace fs = std::filesystem;

/// Owns a file descriptor.
class Fd {
public:
    Fd() = default;
    explicit Fd(int number) : number_(number) {}
    Fd(Fd&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Fd& operator=(Fd other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Fd();

    [[nodiscard]] int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_ = -1;
};

/// A private folder that goes, with all that is in it, at destruction.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    [[nodiscard]] const fs::path& path() const { return path_; }

private:
    fs::path path_;
};

/// Passes what can be read from `fd` to `sink`, up to the end or just past `limit`. `name` is for error messages.
void read_all(int fd, const std::string& name, const Sink& sink, size_t limit = SIZE_MAX);

/// Whether `fd` is this process's terminal, and other processes are in its foreground. Using it would stop this one.
bool is_in_background(int fd);

/// Writes all of `bytes`, or returns false with errno set.
[[nodiscard]] bool write_all(int fd, std::string_view bytes);

/// The file's bytes, or nothing if there is no such file. It stops reading once it is past `limit`.
std::optional<std::string> read_file(const fs::path& path, size_t limit = SIZE_MAX);

/// Replaces the file in one step, so that readers see the old bytes or the new. A new file is private.
void replace_file(const fs::path& path, std::string_view bytes);

/// Creates the folder, closed to other users, and whatever is missing above it.
void make_private_folder(const fs::path& path);

/// Takes the lock that `path` stands for, if it is free. It is held until the result is closed.
Fd try_lock(const fs::path& path);

/// As `try_lock`, but waits for the lock.
Fd lock(const fs::path& path);

/// As `lock`, but others may hold it this way too.
Fd lock_shared(const fs::path& path);

/// The paths under `base` that match the shell's pattern, from `base` on.
Strings glob_in(const fs::path& base, const std::string& pattern);

/// The value of an environment variable, if it is set.
std::optional<std::string> environment_variable(const std::string& name);

std::map<std::string, std::string> environment_variables();

/// The user's home folder on this machine.
fs::path home_folder();

}  // namespace jsub
