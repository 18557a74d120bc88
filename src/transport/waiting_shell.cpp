#include "jsub/transport/waiting_shell.hpp"

#include <fnmatch.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "jsub/transport/local_socket.hpp"
#include "jsub/transport/request.hpp"
#include "jsub/transport/shell_keeper.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/embedded.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::transport {
namespace {

constexpr auto longest_wait_for_keeper = std::chrono::seconds(1);

std::optional<Handover> ask_keeper(const Fd& keeper) {
    return keeper ? receive_handover(keeper, longest_wait_for_keeper) : std::nullopt;
}

void tell_keeper(const Fd& keeper, KeeperWord word) {
    std::ignore = write(keeper.get(), &word, sizeof word);
}

bool is_granted(Process& session, Clock::duration timeout) {
    std::string_view input = lines_for_start_up_files;
    std::string output;
    while (!contains(output, "jsub-is-open\n")) {
        if (!session.output_open() || !session.exchange(input, append_to(output), discard, timeout)) return false;
    }
    return true;
}

// Opens two sessions at once, and notes whether the server has granted both.
void try_two_sessions(const Master& master, const Target& target) {
    const std::array<Fd, 2> slots = {try_spare_slot(master), try_spare_slot(master)};
    if (!slots[0] || !slots[1]) return;
    const Command ssh = master.command(trim(embedded("protocol/hold_session.sh")));
    std::array<Process, 2> sessions = {Process(ssh), Process(ssh)};
    const bool has_first = is_granted(sessions[0], target.timeout);
    const bool has_second = is_granted(sessions[1], target.timeout);
    if (master.is_running()) master.note_sessions(has_first && has_second);
}

}  // namespace

fs::path keeper_socket(const Master& master) {
    return master.file("shell");
}

std::string describe_shell(std::string script, const Strings& sent_variables) {
    for (const auto& [name, value] : environment_variables()) {
        const auto fits = [&, &name = name](const std::string& pattern) {
            return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
        };
        if (std::ranges::any_of(sent_variables, fits)) script.append(name).append("=").append(value) += '\0';
    }
    return short_hash(script) + ' ' + join(sent_variables, " ");
}

std::unique_ptr<BorrowedShell> BorrowedShell::borrow(const Master& master, const Target& target, Shell shell,
                                                     std::string_view script) {
    Fd keeper = connect_to(keeper_socket(master));
    std::optional<Handover> handover = ask_keeper(keeper);
    if (!handover) return nullptr;
    const auto lines = split(handover->text, '\n', 2);
    const Strings description = words(lines.front());
    if (description.empty() || lines.size() < 2 ||
        lines.front() != describe_shell(waiting_shell_input(target), {description.begin() + 1, description.end()})) {
        spdlog::debug("the waiting shell was started with other settings");
        return nullptr;
    }
    if (shell == Shell::login && !lines.back().empty()) {
        spdlog::debug("this needs a new login, since {}", printable(lines.back()));
        tell_keeper(keeper, KeeperWord::returned);
        return nullptr;
    }
    if (!write_all(handover->pipes.descriptors()[0], waiting_shell_wake_up(script, target))) return nullptr;
    return std::make_unique<BorrowedShell>(std::move(keeper), std::move(handover->pipes), script);
}

BorrowedShell::~BorrowedShell() {
    // An interrupt must not throw here.
    if (state_ == State::woken &&
        write(pipes_.descriptors()[0], waiting_shell_no_request.data(), waiting_shell_no_request.size()) > 0)
        state_ = State::idle;
    if (state_ == State::idle) tell_keeper(keeper_, KeeperWord::returned);
}

Pipes& BorrowedShell::begin_request(bool is_last) {
    spdlog::debug("using the waiting shell");
    state_ = is_last ? State::used_up : State::serving;
    if (is_last) tell_keeper(keeper_, KeeperWord::used_up);
    return pipes_;
}

void dismiss_waiting_shell(const Master& master) {
    if (ask_keeper(connect_to(keeper_socket(master)))) spdlog::debug("ended the waiting shell, to free its session");
}

std::future<void> start_waiting_shell(const Master& master, const Target& target) {
    return std::async(std::launch::async, [&master, &target, begin = inherit_interrupts()] {
        begin();
        if (!master.allows_several_sessions().has_value()) try_two_sessions(master, target);
        if (master.allows_several_sessions().value_or(false)) start_keeper(target);
    });
}

}  // namespace jsub::transport
