#include "jsub/backend/google/token.hpp"

#include <fmt/format.h>

#include "jsub/backend/cache.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/process.hpp"

namespace jsub::backend::google {
namespace {

// gcloud does not say when a token expires. It is within this time, and Google's first refusal shows when.
constexpr std::int64_t longest_token_life = 3600;

// The name changes when the user logs in anew, or turns to another account.
fs::path token_file() {
    const fs::path settings = environment_variable("CLOUDSDK_CONFIG").value_or(home_folder() / ".config/gcloud");
    std::string account = settings;
    for (const char* name : {"ACTIVE_CONFIG_NAME", "CORE_ACCOUNT", "AUTH_IMPERSONATE_SERVICE_ACCOUNT",
                             "AUTH_CREDENTIAL_FILE_OVERRIDE", "AUTH_ACCESS_TOKEN", "AUTH_ACCESS_TOKEN_FILE"})
        account += '\n' + environment_variable(std::string("CLOUDSDK_") + name).value_or("");
    for (const char* pattern : {"active_config", "configurations/*"}) {
        for (const std::string& path : glob_in(settings, pattern)) account += read_file(settings / path).value_or("");
    }
    return config::cache_folder() / "tokens" / short_hash(account);
}

}  // namespace

std::string Token::get() {
    const std::scoped_lock guard(lock_);
    if (value_.empty()) {
        if (const Strings cached = words(read_file(token_file()).value_or("")); cached.size() == 2) {
            value_ = cached.front();
            expiry_ = parse_number(cached.back()).value_or(0);
        }
    }
    if (expiry_ < unix_time()) ask_gcloud();
    return value_;
}

void Token::replace(const std::string& refused) {
    const std::scoped_lock guard(lock_);
    if (value_ == refused) ask_gcloud();
}

void Token::ask_gcloud() {
    ProcessResult result;
    try {
        result = run_process({{"gcloud", "auth", "print-access-token", "--quiet"}});
    } catch (const Error& error) {
        if (error.fault() == Fault::interrupted) throw;
        throw Error(Fault::login_refused, fmt::format("Google Cloud needs gcloud: {}", error.what()),
                    "Install it, and run `gcloud auth login`.");
    }
    if (result.status != 0 || words(result.output).size() != 1) {
        const bool is_offline = contains(result.error, "Max retries exceeded");
        throw Error(is_offline ? Fault::unreachable : Fault::login_refused,
                    "gcloud gave no token:\n" + last_lines(result.error),
                    is_offline ? "Check your network, and try again." : "Run `gcloud auth login`.");
    }
    value_ = trim(result.output);
    expiry_ = unix_time() + longest_token_life;
    save_to_cache(token_file(), fmt::format("{} {}", value_, expiry_));
}

}  // namespace jsub::backend::google
