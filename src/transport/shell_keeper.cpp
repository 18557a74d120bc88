#include "jsub/transport/shell_keeper.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include "jsub/transport/framing.hpp"
#include "jsub/transport/local_socket.hpp"
#include "jsub/transport/waiting_shell.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/self.hpp"

namespace jsub::transport {
namespace {

// Followed by a number, these name the variables that carry the target. Its setup must stay off the command line.
const std::string target_variable = "JSUB_KEEPER_";
constexpr std::array target_fields = {&Target::host, &Target::user,       &Target::key,  &Target::port,
                                      &Target::jump, &Target::ssh_config, &Target::scope};

// Not all that a login depends on can be watched.
constexpr auto longest_life = std::chrono::minutes(30);
// The keeper before this one may be just about to end.
constexpr auto longest_wait_for_turn = std::chrono::milliseconds(100);

// Unlike a steady clock, it goes on while the laptop sleeps.
using WallClock = std::chrono::system_clock;

Target take_target() {
    Strings values;
    for (std::string name;
         const auto value = environment_variable(name = target_variable + std::to_string(values.size()));) {
        values.push_back(*value);
        unsetenv(name.c_str());
    }
    if (values.size() < target_fields.size() + 2)
        throw Error(Fault::usage, keeper_command + " is for jsub's own use", "Run `jsub --help`.");
    Target target;
    auto next = values.begin();
    for (const auto field : target_fields) target.*field = *next++;
    for (auto* seconds : {&target.timeout, &target.keep_shell})
        *seconds = std::chrono::seconds(parse_number(*next++).value_or(0));
    target.setup.assign(next, values.end());
    return target;
}

// Whoever ran jsub may wait for the end of a pipe that it was given.
void close_inherited_descriptors() {
    for (const std::string& name : glob_in("/dev/fd", "*")) {
        if (const int number = parse_number<int>(name).value_or(0); number > 2) close(number);
    }
}

class Keeper {
public:
    Keeper(const Master& master, const Target& target, Fd turn)
        : target_(target),
          socket_(keeper_socket(master)),
          turn_(std::move(turn)),
          ssh_(master.command("exec " + loader_command(Shell::login))),
          description_(describe_shell(target, master.sent_variables())) {}

    void run() {
        if (!log_in()) return;
        listener_ = listen_at(socket_);
        const auto retirement = WallClock::now() + longest_life;
        while (const Fd borrower = await_borrower(std::min(retirement, WallClock::now() + target_.keep_shell))) {
            if (send_handover(borrower, description_, ssh_) && !await_return(borrower)) break;
        }
        make_way();
    }

private:
    bool log_in() {
        const std::string marker = random_hex(24);
        const std::string script = waiting_shell_input(target_, marker);
        ReplyParser reply(marker, [](const std::string&, std::string_view) {});
        for (std::string_view unsent = script; !reply.begun();) {
            const Sink on_output = [&](std::string_view bytes) { reply.feed(bytes); };
            if (!ssh_.output_open() || !ssh_.exchange(unsent, on_output, discard, target_.timeout)) return false;
        }
        return true;
    }

    // Empty once the time has come, or the shell has died.
    Fd await_borrower(WallClock::time_point until) {
        for (bool is_asked = false; WallClock::now() < until;) {
            while (ssh_.output_open() && ssh_.receive(discard, discard, {})) {
            }
            if (!ssh_.output_open()) break;
            if (is_asked) return accept_next();
            std::array<pollfd, 2> ends = {pollfd{listener_.get(), POLLIN, 0}, pollfd{ssh_.descriptors()[1], POLLIN, 0}};
            is_asked = wait_until_ready(ends, std::chrono::seconds(1)) && ends[0].revents != 0;
        }
        return {};
    }

    // Meanwhile, other commands are turned away.
    bool await_return(const Fd& borrower) {
        for (;;) {
            std::array<pollfd, 2> ends = {pollfd{borrower.get(), POLLIN, 0}, pollfd{listener_.get(), POLLIN, 0}};
            if (!wait_until_ready(ends, std::chrono::hours(1))) continue;
            if (ends[0].revents == 0) {
                accept_next();
                continue;
            }
            KeeperWord word{};
            if (read(borrower.get(), &word, sizeof word) != sizeof word) return false;
            if (word == KeeperWord::returned) return true;
            // This process stays, to end ssh when the borrower has gone.
            ssh_.close();
            make_way();
        }
    }

    Fd accept_next() { return Fd(accept(listener_.get(), nullptr, nullptr)); }

    void make_way() {
        if (listener_) fs::remove(socket_);
        listener_ = Fd();
        turn_ = Fd();
    }

    const Target& target_;
    fs::path socket_;
    Fd turn_;
    Process ssh_;
    std::string description_;
    Fd listener_;
};

}  // namespace

void start_keeper(const Target& target) {
    Strings values;
    for (const auto field : target_fields) values.push_back(target.*field);
    for (const auto seconds : {target.timeout, target.keep_shell}) values.push_back(std::to_string(seconds.count()));
    append_all(values, target.setup);
    Command command{{own_executable(), keeper_command}, {}, true};
    for (size_t i = 0; i < values.size(); ++i) command.environment[target_variable + std::to_string(i)] = values[i];
    start_and_forget(command);
}

int run_keeper() {
    close_inherited_descriptors();
    const Target target = take_target();
    const Master master(target, discard, 0);
    Fd turn = master.try_lock_on("keeper");
    if (!turn) {
        pause_for(longest_wait_for_turn);
        turn = master.try_lock_on("keeper");
    }
    const Fd slot = turn ? try_spare_slot(master) : Fd();
    if (slot) Keeper(master, target, std::move(turn)).run();
    return 0;
}

}  // namespace jsub::transport
