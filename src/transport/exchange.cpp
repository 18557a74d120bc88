#include "jsub/transport/exchange.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <thread>

#include "jsub/util/display.hpp"

namespace jsub::transport {
namespace {

// Unwinds a payload that the script has stopped reading.
struct PayloadUnwanted {};

bool copy_input(int from, int to) {
    try {
        read_all(from, "the input", [&](std::string_view bytes) {
            if (!write_all(to, bytes)) throw_errno("cannot write to ssh");
        });
        return true;
    } catch (const Error& error) {
        spdlog::debug("{}", error.what());
        return false;
    }
}

// Either end may write before it reads, so this direction needs a thread. It ends with its input, or the process.
void forward(int source, Fd to) {
    std::thread([from = Fd(fcntl(source, F_DUPFD_CLOEXEC, 0)), to = std::move(to)] {
        // In a shell's background, a read from the terminal then fails, and does not stop a command that wants no
        // input.
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, SIGTTIN);
        pthread_sigmask(SIG_BLOCK, &signals, nullptr);
        do {
            while (is_in_background(from.get())) std::this_thread::sleep_for(std::chrono::milliseconds(100));
        } while (!copy_input(from.get(), to.get()) && is_in_background(from.get()));
    }).detach();
}

}  // namespace

Exchange::Exchange(Pipes& pipes, const CallOptions& options, const std::string& marker, const Target& target)
    : pipes_(pipes),
      options_(options),
      host_(target.name()),
      timeout_(target.timeout),
      parser_(marker, [this](const std::string& section, std::string_view bytes) { take(section, bytes); }) {}

bool Exchange::send(std::string_view script, bool closes_input) {
    try {
        write(script);
        if (options_.payload) options_.payload([&](std::string_view bytes) { write(bytes); });
    } catch (const PayloadUnwanted&) {
        spdlog::debug("the script ended before its input did");
    }
    if (closes_input) pipes_.close_input();
    if (options_.meanwhile) options_.meanwhile();
    while (!parser_.begun() && !was_declined() && pipes_.output_open()) step();
    return parser_.begun();
}

int Exchange::finish() {
    if (options_.forward_from >= 0) forward(options_.forward_from, pipes_.take_input());
    while (!parser_.status() && pipes_.output_open()) step();
    const std::optional<int> status = parser_.status();
    // A script that was killed may have done its work all the same.
    if (!status || *status > 128) throw lost();
    while (options_.awaits_stderr && pipes_.receive(output(), options_.on_stderr, std::chrono::milliseconds(50))) {
    }
    return *status;
}

Reply Exchange::take_reply(int status) {
    if (!reply_["stderr"].empty()) spdlog::debug("{} said: {}", host_, printable_lines(reply_["stderr"]));
    if (status != 0) throw script_error(reply_);
    return std::move(reply_);
}

int Exchange::await_end(Process& process) {
    return process.finish(output(), append_to(errors_));
}

LostCall Exchange::lost() const {
    return {Fault::unreachable, fmt::format("lost the connection to {}", host_), "Check your network, and try again."};
}

Sink Exchange::output() {
    return [this](std::string_view bytes) { parser_.feed(bytes); };
}

void Exchange::step(std::string_view& input) {
    const std::chrono::seconds timeout = parser_.begun() ? std::max(timeout_, options_.timeout) : timeout_;
    const Sink on_error = parser_.begun() && options_.on_stderr ? options_.on_stderr : append_to(errors_);
    if (pipes_.exchange(input, output(), on_error, timeout)) return;
    throw LostCall(Fault::unreachable, fmt::format("{} has not answered for {} seconds", host_, timeout.count()),
                   "Check your network, and try again. For a slow site, raise `timeout` with `jsub config set`.");
}

void Exchange::step() {
    std::string_view nothing;
    step(nothing);
}

void Exchange::write(std::string_view bytes) {
    while (!bytes.empty()) {
        if (parser_.status() || was_declined() || !pipes_.output_open()) throw PayloadUnwanted();
        step(bytes);
    }
}

void Exchange::take(const std::string& section, std::string_view bytes) {
    if (section.starts_with("stream")) {
        if (options_.on_stream) options_.on_stream(contains(section, " ") ? split(section, ' ', 2).back() : "", bytes);
    } else {
        reply_[section] += bytes;
    }
}

}  // namespace jsub::transport
