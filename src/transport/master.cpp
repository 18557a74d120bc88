#include "jsub/transport/master.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>

#include "jsub/transport/local_socket.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::transport {
namespace {

// A server may have refused a session only because other commands had many.
constexpr auto refusal_lasts = std::chrono::minutes(10);

// A socket's path may have only 86 bytes on macOS, so it cannot lie under the home folder. ssh expands a `%` in it.
fs::path socket_folder() {
    const std::string runtime = environment_variable("XDG_RUNTIME_DIR").value_or("");
    const bool is_usable = runtime.starts_with('/') && runtime.size() <= 56 && !contains(runtime, "%") &&
                           access(runtime.c_str(), W_OK) == 0;
    fs::path folder = fmt::format("{}/jsub-{}", is_usable ? runtime : "/tmp", getuid());
    struct stat status {};
    mkdir(folder.c_str(), 0700);
    if (lstat(folder.c_str(), &status) != 0) throw_errno("cannot create " + folder.string());
    if (!S_ISDIR(status.st_mode) || status.st_uid != getuid() || (status.st_mode & 077) != 0) {
        throw Error(Fault::failed,
                    folder.string() + " is not a private folder of yours, so it cannot hold your ssh login",
                    "Remove it, or ask its owner to.");
    }
    return folder;
}

// An edit of the ssh config may have pointed the name at another machine.
std::string socket_name(const Target& target) {
    const fs::path config = target.ssh_config.empty() ? home_folder() / ".ssh/config" : fs::path(target.ssh_config);
    std::error_code missing;
    const auto edited = fs::last_write_time(config, missing).time_since_epoch().count();
    return short_hash(
        fmt::format("{}\n{}\n{}\n{}", target.scope, target.host, join(target.ssh_options(), "\n"), edited));
}

bool is_listening(const fs::path& path) {
    return static_cast<bool>(connect_to(path));
}

// Options come first, since ssh keeps the first value that it gets.
Command ssh_command(const Strings& options, const Target& target, const Strings& flags) {
    Command command{{"ssh"}};
    for (const std::string& option : options) command.words.insert(command.words.end(), {"-o", option});
    for (const Strings& part : {target.ssh_options(), flags, Strings{"--", target.host}}) {
        command.words.insert(command.words.end(), part.begin(), part.end());
    }
    return command;
}

SshSettings ask_ssh_settings(const Target& target) {
    const ProcessResult printed = run_process(ssh_command({}, target, {"-G"}));
    SshSettings settings;
    for (const std::string_view line : records(printed.output)) {
        const auto halves = split(line, ' ', 2);
        if (halves.size() < 2) continue;
        std::string& value = settings[std::string(halves[0])];
        value.append(value.empty() ? "" : " ").append(halves[1]);
    }
    return settings;
}

fs::path users_own_socket(const SshSettings& settings) {
    const std::string path = settings.contains("controlpath") ? settings.at("controlpath") : "";
    return path.starts_with('/') && !contains(path, "%") ? path : "";
}

// OpenSSH before 7.6 refuses this option, and so cannot have it set either.
void add_no_remote_command(Strings& options, const SshSettings& settings) {
    if (settings.contains("remotecommand")) options.emplace_back("RemoteCommand=none");
}

// ConnectTimeout also counts the whole login to a jump host, with its second factor. A user at a terminal can press
// Ctrl-C. For one who confirms on a phone, the default gives the two minutes that sshd allows for a login.
void add_connect_timeout(Strings& options, const Target& target, const SshSettings& settings) {
    const bool has_proxy = settings.contains("proxyjump") || settings.contains("proxycommand");
    if (has_proxy && target.can_prompt) return;
    options.push_back(
        fmt::format("ConnectTimeout={}", has_proxy ? 3 * target.timeout.count() : target.timeout.count() / 2));
}

}  // namespace

Master::Master(Target target, Sink on_login_text, size_t number)
    : target_(std::move(target)),
      on_login_text_(std::move(on_login_text)),
      socket_(socket_folder() / (socket_name(target_) + (number == 0 ? "" : fmt::format("-{}", number)))),
      may_borrow_(number == 0) {}

bool Master::is_running() const {
    return is_listening(socket_);
}

void Master::ensure_running() {
    if (is_running()) return;
    if (!may_log_in_) throw Error(Fault::unreachable, "there is no open connection to " + target_.host);
    const Fd only_login = lock(socket_.string() + ".lock");
    if (is_listening(socket_)) return;

    for (const fs::path& stale : {socket_, many_sessions_file(), few_sessions_file()}) fs::remove(stale);
    const SshSettings settings = ask_ssh_settings(target_);
    if (const fs::path own = may_borrow_ ? users_own_socket(settings) : ""; !own.empty() && is_listening(own)) {
        fs::create_symlink(own, socket_);
    } else {
        log_in(settings);
    }
}

Strings Master::sent_variables() const {
    return words(ask_ssh_settings(target_)["sendenv"]);
}

std::optional<bool> Master::allows_several_sessions() const {
    std::error_code none;
    const auto refused = fs::last_write_time(few_sessions_file(), none);
    if (!none && refused > fs::file_time_type::clock::now() - refusal_lasts) return false;
    return none && fs::exists(many_sessions_file(), none) ? std::optional(true) : std::nullopt;
}

void Master::note_sessions(bool allows_several) const {
    replace_file(allows_several ? many_sessions_file() : few_sessions_file(), "");
    if (allows_several) fs::remove(few_sessions_file());
}

void Master::distrust() {
    may_borrow_ = false;
    if (fs::is_symlink(socket_)) fs::remove(socket_);
}

void Master::log_in(const SshSettings& settings) const {
    // ssh gives up after the fourth silent interval, a little before a call would.
    const auto keepalive = std::max<std::int64_t>(target_.timeout.count() / 5, 1);
    const bool can_ask = target_.can_prompt;
    // The prompts of two logins would mix.
    static std::mutex prompting;
    std::unique_lock one_at_a_time(prompting, std::defer_lock);
    while (can_ask && !one_at_a_time.try_lock()) pause_for(std::chrono::milliseconds(50));
    Strings options = {"ControlMaster=yes", "ControlPersist=4h", fmt::format("ServerAliveInterval={}", keepalive),
                       "ServerAliveCountMax=3", "ClearAllForwardings=yes"};
    add_connect_timeout(options, target_, settings);
    add_no_remote_command(options, settings);
    if (!can_ask && !environment_variable("SSH_ASKPASS")) options.emplace_back("BatchMode=yes");
    Command command = ssh_command(options, target_, {"-f", "-N", "-T", "-S", socket_});
    command.detached = !can_ask;

    std::string messages;
    const Sink collect = [&](std::string_view text) {
        messages += text;
        // A second factor's instructions come this way. So do failures, which get a shorter report.
        const bool has_failed =
            std::ranges::any_of(Strings{"@@@@", "ssh: ", "Permission denied (", "_exchange_identification"},
                                [&](const std::string& sign) { return contains(messages, sign); });
        if (can_ask && !has_failed) on_login_text_(text);
    };
    if (Process(command).finish(collect, collect) != 0) fail_login(target_, messages, can_ask);
}

Command Master::x11_command(std::string_view command_line, bool with_terminal) const {
    Strings options = {"ControlPath=none", "ClearAllForwardings=yes", "EscapeChar=none", "ServerAliveInterval=10"};
    add_no_remote_command(options, ask_ssh_settings(target_));
    Command command = ssh_command(options, target_, {with_terminal ? "-tt" : "-T", "-X"});
    command.words.emplace_back(command_line);
    return command;
}

Command Master::command(std::string_view command_line, bool with_terminal) const {
    // Without a master, ssh would connect by itself. A proxy that fails stops that.
    // OpenSSH before 7.6 has no RemoteCommand. Only one IgnoreUnknown counts, so this one must cover the user's own.
    Command command = ssh_command({"IgnoreUnknown=*", "ControlMaster=no", "ProxyCommand=false", "RemoteCommand=none",
                                   "ClearAllForwardings=yes", "PermitLocalCommand=no", "BatchMode=yes",
                                   "EscapeChar=none", with_terminal ? "LogLevel=QUIET" : "LogLevel=ERROR"},
                                  {.host = target_.host, .user = target_.user, .ssh_config = target_.ssh_config},
                                  {with_terminal ? "-tt" : "-T", "-a", "-x", "-S", socket_});
    command.words.emplace_back(command_line);
    command.detached = !with_terminal;
    return command;
}

}  // namespace jsub::transport
