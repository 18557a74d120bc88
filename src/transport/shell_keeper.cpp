#include "jsub/transport/shell_keeper.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <unistd.h>

#include "jsub/transport/local_socket.hpp"
#include "jsub/transport/waiting_shell.hpp"
#include "jsub/util/self.hpp"

namespace jsub::transport {
namespace {

constexpr std::array target_fields = {&Target::host, &Target::user,       &Target::key,  &Target::port,
                                      &Target::jump, &Target::ssh_config, &Target::scope};

// A long-lived process would be a burden on a login node, and miss its updates.
constexpr auto longest_life = std::chrono::minutes(30);
// The keeper before this one may be just about to end.
constexpr auto longest_wait_for_turn = std::chrono::milliseconds(100);

// Unlike a steady clock, it goes on while the laptop sleeps.
using WallClock = std::chrono::system_clock;

struct Orders {
    Target target;
    std::string script;
};

// They come on the keeper's input, since the setup may have secrets.
std::string format_orders(const Target& target) {
    Strings fields;
    for (const auto field : target_fields) fields.push_back(target.*field);
    for (const auto seconds : {target.timeout, target.keep_shell}) fields.push_back(std::to_string(seconds.count()));
    fields.push_back(waiting_shell_input(target));
    return join(fields, {"\0", 1});
}

Orders read_orders() {
    const std::string text = read_file("/dev/fd/0").value_or("");
    const auto fields = split(text, '\0', target_fields.size() + 3);
    if (fields.size() < target_fields.size() + 3)
        throw Error(Fault::usage, keeper_command + " is for jsub's own use", "Run `jsub --help`.");
    Orders orders{{}, std::string(fields.back())};
    auto next = fields.begin();
    for (const auto field : target_fields) orders.target.*field = *next++;
    for (auto* seconds : {&orders.target.timeout, &orders.target.keep_shell})
        *seconds = std::chrono::seconds(parse_number(*next++).value_or(0));
    return orders;
}

// Whoever ran jsub may wait for the end of a pipe that it was given.
void close_inherited_descriptors() {
    for (const std::string& name : glob_in("/dev/fd", "*")) {
        if (const int number = parse_number<int>(name).value_or(0); number > 2) close(number);
    }
}

// What follows that word in the shell's output, once its line is whole.
std::optional<std::string> find_line(const std::string& output, const std::string& word) {
    const size_t start = output.find('\036' + word + ' ');
    const size_t end = output.find('\n', start);
    if (end == std::string::npos) return std::nullopt;
    return output.substr(start + word.size() + 2, end - start - word.size() - 2);
}

class Keeper {
public:
    Keeper(const Master& master, const Orders& orders, Fd turn)
        : target_(orders.target),
          script_(orders.script),
          socket_(keeper_socket(master)),
          turn_(std::move(turn)),
          ssh_(master.command(waiting_shell_command())),
          description_(describe_shell(script_, master.sent_variables())) {}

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
        std::string output;
        const auto send_until = [&](const std::string& word, std::string_view input) {
            while (!find_line(output, word)) {
                const bool has_ended = !ssh_.output_open() || contains(output, waiting_shell_decline);
                if (has_ended || !ssh_.exchange(input, append_to(output), discard, target_.timeout)) return false;
            }
            return true;
        };
        // A start-up file may wait for a line.
        if (!send_until("environment", lines_for_start_up_files) ||
            !send_until("ready", script_ + find_line(output, "environment").value_or("") + '\n'))
            return false;
        description_ += '\n' + find_line(output, "varies").value_or("");
        return true;
    }

    // Empty once the time has come, or the shell has died.
    Fd await_borrower(WallClock::time_point until) {
        for (bool is_asked = false; WallClock::now() < until;) {
            std::string said;
            while (ssh_.output_open() && ssh_.receive(append_to(said), discard, {})) {
            }
            if (!ssh_.output_open() || contains(said, waiting_shell_decline)) break;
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
    const std::string& script_;
    fs::path socket_;
    Fd turn_;
    Process ssh_;
    std::string description_;
    Fd listener_;
};

}  // namespace

void start_keeper(const Target& target) {
    spdlog::debug("starting a waiting shell");
    const TemporaryFolder scratch;
    replace_file(scratch.path() / "orders", format_orders(target));
    const Fd orders(open((scratch.path() / "orders").c_str(), O_RDONLY | O_CLOEXEC));
    const Fd nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
    spawn({{own_executable(), keeper_command}, {}, true}, {orders.get(), nowhere.get(), nowhere.get()});
}

int run_keeper() {
    close_inherited_descriptors();
    const Orders orders = read_orders();
    const Master master(orders.target, discard, 0);
    Fd turn = master.try_lock_on("keeper");
    if (!turn) {
        pause_for(longest_wait_for_turn);
        turn = master.try_lock_on("keeper");
    }
    const Fd slot = turn ? try_spare_slot(master) : Fd();
    if (slot) Keeper(master, orders, std::move(turn)).run();
    return 0;
}

}  // namespace jsub::transport
