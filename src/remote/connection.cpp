#include "jsub/remote/connection.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <thread>

#include "jsub/remote/framing.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::remote {
namespace {

constexpr int ssh_failure = 255;
constexpr auto longest_wait_for_session = std::chrono::seconds(60);

// Unwinds a payload that the script has stopped reading.
struct PayloadUnwanted {};

}  // namespace

/// One request on its way through one session.
class Connection::Exchange {
public:
    Exchange(std::unique_ptr<Session> session, const Request& request, std::string host)
        : session_(std::move(session)), request_(request), host_(std::move(host)) {}

    // Returns once the script has begun its reply, or the session has ended without it.
    void send() {
        try {
            write(loader_input(request_, marker_));
            if (request_.payload) request_.payload([&](std::string_view bytes) { write(bytes); });
        } catch (const PayloadUnwanted&) {
            spdlog::debug("the script ended before its input did");
        }
        if (!request_.hold_input) process().close_input();
        while (!parser_.begun() && process().output_open()) step();
    }

    [[nodiscard]] bool begun() const { return parser_.begun(); }
    [[nodiscard]] Process& process() { return session_->process; }
    [[nodiscard]] std::string_view early_output() const { return reply_["begin"]; }
    [[nodiscard]] Sink output() {
        return [this](std::string_view bytes) { parser_.feed(bytes); };
    }

    // Whether ssh never got a session, because the server has too many or the master has just gone.
    bool was_turned_away() {
        return end_status() == ssh_failure &&
               (contains(errors_, "refused by peer") || contains(errors_, "kex_exchange_identification"));
    }

    [[noreturn]] void fail_unfinished() {
        const int status = end_status();
        const std::string said = last_lines(parser_.noise() + '\n' + errors_);
        if (begun() || status == ssh_failure || status > 128) {
            throw LostCall(Fault::unreachable, fmt::format("lost the connection to {}", host_),
                           "Check your network, and try again.");
        }
        throw Error(
            Fault::failed,
            fmt::format("the login shell on {} did not run jsub's script{}", host_, said.empty() ? "" : ":\n" + said),
            "A start-up file there may exit, read its input or start another shell. Let it do so only when "
            "interactive.");
    }

    Reply finish() {
        while (!parser_.status() && process().output_open()) step();
        if (!parser_.status()) fail_unfinished();

        if (!reply_["stderr"].empty()) spdlog::debug("{} said: {}", host_, printable_lines(reply_["stderr"]));
        if (parser_.status() != 0) throw script_error(reply_);
        return std::move(reply_);
    }

private:
    int end_status() { return process().finish(output(), append_to(errors_)); }

    void step(std::string_view& input) {
        if (process().exchange(input, output(), append_to(errors_), request_.patience)) return;
        throw LostCall(Fault::unreachable,
                       fmt::format("{} has not answered for {} seconds", host_, request_.patience.count()),
                       "Check your network, and try again.");
    }

    void step() {
        std::string_view nothing;
        step(nothing);
    }

    void write(std::string_view bytes) {
        while (!bytes.empty()) {
            if (parser_.status() || !process().output_open()) throw PayloadUnwanted();
            step(bytes);
        }
    }

    void take(const std::string& section, std::string_view bytes) {
        if (section.starts_with("stream")) {
            request_.on_stream(section, bytes);
        } else {
            reply_.sections[section] += bytes;
        }
    }

    std::unique_ptr<Session> session_;
    const Request& request_;
    std::string host_;
    std::string marker_ = random_hex(24);
    ReplyParser parser_{marker_, [this](const std::string& section, std::string_view bytes) { take(section, bytes); }};
    Reply reply_;
    std::string errors_;
};

Connection::Connection(Target target, const Sink& on_login_text) : target_(std::move(target)) {
    if (!target_.is_local()) master_.emplace(target_, on_login_text);
}

std::unique_ptr<Connection::Session> Connection::open_session(Shell shell, bool for_long) {
    if (warm_ && warm_->shell == shell) return std::move(warm_);
    warm_.reset();
    if (!master_) return std::make_unique<Session>(Fd(), Command{{"sh", "-c", loader_command(shell)}, {}, true}, shell);
    master_->ensure_running();
    return std::make_unique<Session>(master_->take_slot(for_long), master_->command(loader_command(shell)), shell);
}

void Connection::warm_up(Shell shell) {
    warm_ = open_session(shell);
}

std::unique_ptr<Connection::Exchange> Connection::begin(const Request& request) {
    spdlog::debug("calling {}", request.scripts.back());
    const auto give_up = Clock::now() + longest_wait_for_session;
    for (auto pause = std::chrono::milliseconds(10);; pause = std::min(2 * pause, std::chrono::milliseconds(500))) {
        auto exchange = std::make_unique<Exchange>(open_session(request.shell, request.hold_input || request.on_stream),
                                                   request, master_ ? target_.host : "this machine");
        exchange->send();
        if (exchange->begun()) return exchange;
        if (!exchange->was_turned_away()) exchange->fail_unfinished();
        if (Clock::now() > give_up) {
            throw Error(Fault::unreachable, fmt::format("{} allows no more sessions on your connection", target_.host),
                        "Close another command that uses it, and try again.");
        }
        exchange.reset();
        pause_for(pause);
    }
}

Reply Connection::call(const Request& request) {
    return begin(request)->finish();
}

int Connection::tunnel(const Request& request, int input, int output) {
    Request joined = request;
    joined.hold_input = true;
    const auto exchange = begin(joined);

    // Each direction needs a thread, since either program may write before it reads. This one ends with the process.
    std::thread([input, to_script = std::make_shared<Fd>(exchange->process().take_input())] {
        try {
            read_all(input, "the input", [&](std::string_view bytes) {
                if (!write_all(to_script->get(), bytes)) throw_errno("cannot write to ssh");
            });
        } catch (const Error& error) {
            spdlog::debug("{}", error.what());
        }
    }).detach();

    const auto pass_to = [](int fd) {
        return [fd](std::string_view bytes) {
            if (!write_all(fd, bytes)) throw_errno("cannot pass the reply on");
        };
    };
    pass_to(output)(exchange->early_output());
    return exchange->process().finish(pass_to(output), pass_to(STDERR_FILENO));
}

}  // namespace jsub::remote
