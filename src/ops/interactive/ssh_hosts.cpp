#include "jsub/ops/interactive/ssh_hosts.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include "jsub/config/store.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/self.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::ops {
namespace {

constexpr std::string_view host_prefix = "jsub-";
constexpr std::string_view host_key_alias = "jsub-job";

fs::path ssh_folder() {
    return ssh_hosts_file().parent_path();
}

fs::path users_ssh_config() {
    return home_folder() / ".ssh/config";
}

// Returns the public key.
std::string provide_key(const std::string& name) {
    const fs::path key = ssh_folder() / name;
    const fs::path public_key = key.string() + ".pub";
    if (!fs::exists(key) || !fs::exists(public_key)) {
        fs::remove(key);
        const ProcessResult made =
            run_process({{"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "jsub", "-f", key}});
        if (made.status != 0)
            throw Error(Fault::failed, fmt::format("cannot make {}: {}", key.string(), trim(made.error)));
    }
    return std::string(trim(read_file(public_key).value_or("")));
}

// ssh puts a host's name in lower case, and takes few other characters.
std::string domain_of(const std::string& cluster) {
    std::string domain = to_lower(cluster);
    std::erase_if(domain, [](char c) { return !contains("abcdefghijklmnopqrstuvwxyz0123456789-_.", {&c, 1}); });
    return domain == cluster ? domain : domain + short_hash(cluster).substr(0, 6);
}

// A real host of the user's may be named jsub-something, so a digit must follow.
std::string host_line(const std::string& ending, const std::string& exception = "") {
    std::string line = "\nHost";
    for (char digit = '0'; digit <= '9'; ++digit) line += fmt::format(" {}{}*{}", host_prefix, digit, ending);
    return line + exception + '\n';
}

std::string in_ssh_quotes(const std::string& text) {
    return '"' + replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"") + '"';
}

std::string user_line(const config::Profile* profile) {
    if (profile == nullptr) return "";
    const passwd* own = profile->is_local() ? getpwuid(getuid()) : nullptr;
    const std::string account = own != nullptr ? own->pw_name : profile->found.account;
    return account.empty() ? "" : "  User " + in_ssh_quotes(account) + '\n';
}

std::string format_ssh_hosts(config::Config config) {
    const auto without_tokens = [](const std::string& text) { return replace_all(text, "%", "%%"); };
    std::string text = "# jsub writes this file, and replaces any change to it.\n";
    // The first match counts, and one name may end with another.
    Strings names = config.names();
    std::ranges::stable_sort(names, std::greater(), &std::string::size);
    for (const std::string& name : names) text += host_line('.' + domain_of(name)) + user_line(config.find(name));
    // An editor may start ssh with other variables than a shell has.
    const std::string proxy =
        shell_join({"env", "XDG_CONFIG_HOME=" + config::config_path().parent_path().parent_path().string(),
                    own_executable(), std::string(ssh_proxy_command)});
    text += host_line("", " !*.*") + user_line(config.find(config.default_name()));
    return text + host_line("") +
           fmt::format("  ProxyCommand {} '%h'\n  IdentityFile {}\n  UserKnownHostsFile {}\n  HostKeyAlias {}\n",
                       without_tokens(proxy), in_ssh_quotes(without_tokens(ssh_folder() / "user_key")),
                       in_ssh_quotes(without_tokens(ssh_folder() / "known_hosts")), host_key_alias) +
           "  HostName %h\n  CanonicalizeHostname no\n  IdentitiesOnly yes\n  PreferredAuthentications publickey\n"
           "  StrictHostKeyChecking yes\n  GlobalKnownHostsFile /dev/null\n  CheckHostIP no\n  UpdateHostKeys no\n"
           // The proxy must see each client, to learn what scp means by a path.
           "  ControlPath none\n";
}

}  // namespace

fs::path ssh_hosts_file() {
    return config::config_path().parent_path() / "ssh/config";
}

void write_ssh_hosts() {
    const Fd only_writer = lock(ssh_folder() / "lock");
    const bool had_host_key = fs::exists(ssh_folder() / "host_key") && fs::exists(ssh_folder() / "host_key.pub");
    provide_key("user_key");
    const std::string host_key = provide_key("host_key");
    if (!had_host_key || !fs::exists(ssh_folder() / "known_hosts"))
        replace_file(ssh_folder() / "known_hosts", fmt::format("{} {}\n", host_key_alias, host_key));
    const std::string text = format_ssh_hosts(config::load_config());
    if (read_file(ssh_hosts_file()) != text) replace_file(ssh_hosts_file(), text);
}

void refresh_ssh_hosts() {
    if (fs::exists(ssh_hosts_file())) write_ssh_hosts();
}

backend::SshKeys read_ssh_keys() {
    return {read_file(ssh_folder() / "host_key").value_or(""), provide_key("user_key")};
}

std::string ssh_host_of(const std::string& cluster, const std::string& id) {
    return fmt::format("{}{}.{}", host_prefix, id, domain_of(cluster));
}

job::JobReference job_of_ssh_host(const std::string& host) {
    const auto parts =
        split(std::string_view(host).substr(host.starts_with(host_prefix) ? host_prefix.size() : 0), '.', 2);
    job::JobReference job{"", job::Id(parts.front())};
    if (parts.size() == 1) return job;
    const Strings names = config::load_config().names();
    const auto found = std::ranges::find(names, parts.back(), domain_of);
    job.cluster = found != names.end() ? *found : std::string(parts.back());
    return job;
}

std::string ssh_include_line() {
    return "Include " + in_ssh_quotes(ssh_hosts_file());
}

bool has_ssh_include_line() {
    const std::string text = read_file(users_ssh_config()).value_or("");
    return std::ranges::any_of(records(text), [](std::string_view line) {
        return to_lower(trim(line)).starts_with("include") && contains(line, "jsub/ssh/config");
    });
}

void add_ssh_include_line() {
    replace_file(users_ssh_config(), ssh_include_line() + "\n\n" + read_file(users_ssh_config()).value_or(""));
}

}  // namespace jsub::ops
