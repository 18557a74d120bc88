#include "jsub/cli/app.hpp"

#include <fmt/format.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/command.hpp"
#include "jsub/cli/commands/entering.hpp"
#include "jsub/cli/help/completing.hpp"
#include "jsub/cli/help/help.hpp"
#include "jsub/cli/help/manual.hpp"
#include "jsub/cli/help/reference.hpp"
#include "jsub/cli/terminal/signals.hpp"
#include "jsub/cli/views/json.hpp"
#include "jsub/ops/completions.hpp"
#include "jsub/ops/interactive/ssh_hosts.hpp"
#include "jsub/slurm/options.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

void describe_commands(CLI::App& app, Context& context) {
    app.footer(
        "Examples:\n"
        "  jsub init alice@login.example.edu   # add your cluster, once\n"
        "  jsub new                            # write a job file; or: --from job.sbatch\n"
        "  jsub submit -f                      # send this folder, queue it, follow it\n"
        "  jsub submit -f -C local             # or run it on this machine\n"
        "  jsub ps                             # your jobs\n"
        "  jsub why                            # why the latest one waits or failed\n"
        "  jsub download -j 812                # fetch what job 812 made\n"
        "\n`jsub COMMAND --help` says more. `jsub --version` shows the version.");
    app.set_help_flag("-h,--help", "Show this help");
    app.set_version_flag("--version", "jsub " JSUB_VERSION, "Show the version");
    app.add_option("-C,--cluster", context.cluster_name)->type_name("CLUSTER")->group("");
    app.add_flag("-v,--verbose", context.verbose)->group("");
    // Unknown words get a better message than CLI11's.
    app.allow_extras()->require_subcommand(0, 1);
    for (const auto add :
         {add_init,     add_config,  add_new,     add_completion, add_submit,  add_check, add_rerun, add_run,
          add_ssh,      add_jupyter, add_forward, add_ps,         add_logs,    add_wait,  add_why,   add_stats,
          add_results,  add_show,    add_diff,    add_nodes,      add_control, add_ls,    add_cat,   add_upload,
          add_download, add_add,     add_install, add_env,        add_clean}) {
        add(app, context);
    }
}

const CLI::App& chosen_command(const CLI::App& app) {
    return app.get_subcommands().empty() ? app : chosen_command(*app.get_subcommands().front());
}

Error unexpected_word(const CLI::App& command, const std::string& word) {
    const std::string help = fmt::format("Run `{} --help`.", full_name(command));
    Strings known;
    if (command.get_name() == "run" && !word.starts_with("--")) {
        return {Fault::usage, fmt::format("`jsub run` did not expect '{}'", word),
                "A command goes after `--`, as in `jsub run -- python train.py`."};
    }
    if (word.starts_with('-')) {
        for (const CLI::Option* option : command.get_options()) {
            for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
        }
        const std::string name(split(word, '=').front());
        const bool may_be_sbatchs = command.get_option_no_throw("--set") != nullptr;
        const bool is_sbatchs = may_be_sbatchs && name.starts_with("--") && slurm::is_known_option(name.substr(2));
        const std::string otherwise =
            may_be_sbatchs ? "sbatch options go after -s, as in `-s nodes=2`, and your program's arguments after `--`."
                           : help;
        return {Fault::usage, fmt::format("`{}` has no option {}", full_name(command), name),
                is_sbatchs ? otherwise : did_you_mean(name, known, otherwise)};
    }
    for (const CLI::App* below : command.get_subcommands({})) known.push_back(below->get_name());
    if (command.get_name() == "submit") {
        return {Fault::usage, fmt::format("`jsub submit` did not expect '{}'", word),
                "It runs the `entrypoint` of a job file, which `jsub new` writes. Arguments for that go after `--`."};
    }
    if (known.empty()) return {Fault::usage, fmt::format("`{}` did not expect '{}'", full_name(command), word), help};

    static const std::map<std::string, std::string> from_other_tools = {
        {"status", "ps"},   {"queue", "ps"},    {"squeue", "ps"}, {"sbatch", "submit"}, {"scancel", "cancel"},
        {"kill", "cancel"}, {"stop", "cancel"}, {"tail", "logs"}, {"sinfo", "nodes"},   {"srun", "run"},
        {"shell", "run"},   {"exec", "run"},    {"seff", "stats"}};
    return {Fault::usage, fmt::format("`{}` has no command '{}'", full_name(command), word),
            did_you_mean(from_other_tools.contains(word) ? from_other_tools.at(word) : word, known, help)};
}

void check_nothing_is_left(const CLI::App& command) {
    for (const std::string& word : command.remaining()) {
        if (word != "--") throw unexpected_word(command, word);
    }
    for (const CLI::App* below : command.get_subcommands()) check_nothing_is_left(*below);
}

// What shells, ssh, rsync, the build and jsub itself run jsub for.
std::optional<int> serve_other_program(const CLI::App& app, const std::string& verb, const Strings& rest,
                                       Context& context) {
    Terminal& terminal = context.terminal;
    if (verb == backend::transport_command)
        return backend::serve_transport(rest, {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO});
    if (const auto status = backend::keep_shell_if_asked(verb)) return status;
    if (verb == ops::ssh_proxy_command && rest.size() == 1) return serve_ssh_proxy(context, rest.front());
    if (verb == ops::refresh_command && rest.size() == 2) return ops::refresh_completions(rest[0], rest[1]);
    if (verb == "--complete" || (verb == "--complete-line" && rest.size() == 1)) {
        terminal.print(complete(app, verb == "--complete" ? rest : words_so_far(rest.front())));
        return 0;
    }
    if (verb == "--print-reference") {
        terminal.print(format_reference(app));
        return 0;
    }
    if (verb != "--write-manual" || rest.size() != 1) return std::nullopt;
    write_manual(app, rest.front());
    return 0;
}

int parse_and_run(Strings arguments, Context& context) {
    CLI::App app("Send a project folder to a Slurm cluster, then watch and fetch the job.", "jsub");
    describe_commands(app, context);
    if (!arguments.empty()) {
        const Strings rest(arguments.begin() + 1, arguments.end());
        if (const auto status = serve_other_program(app, arguments.front(), rest, context)) return *status;
        if (arguments.front() == "version") arguments.front() = "--version";
    }
    if (!arguments.empty() && arguments.front() == "help") {
        arguments.erase(arguments.begin());
        arguments.emplace_back("--help");
    }
    // CLI11 would take the first word after `--` for the project's folder.
    const auto dashes = std::ranges::find(arguments, "--");
    if (dashes != arguments.end() && std::any_of(arguments.begin(), dashes, passes_words_on)) {
        context.passed_on.assign(dashes + 1, arguments.end());
        arguments.erase(dashes, arguments.end());
    }

    // An error in the line itself must come as JSON too.
    context.json = is_among("--json", std::span(arguments.begin(), std::ranges::find(arguments, "--")));
    if (context.json) set_interrupt_message(error_json({Fault::interrupted, "interrupted"}));
    try {
        app.parse(Strings(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::CallForHelp&) {
        context.action = nullptr;
    } catch (const CLI::CallForVersion& version) {
        context.terminal.print_line(version.what());
        return 0;
    } catch (const CLI::ParseError& error) {
        check_nothing_is_left(app);
        throw Error(Fault::usage, error.what(), fmt::format("Run `{} --help`.", full_name(chosen_command(app))));
    }
    check_nothing_is_left(app);
    if (!context.action) {
        context.terminal.print(format_help(chosen_command(app)));
        return 0;
    }
    if (context.verbose) {
        spdlog::set_default_logger(spdlog::stderr_logger_mt("jsub"));
        spdlog::set_pattern("[%T.%e] %v");
        spdlog::set_level(spdlog::level::debug);
    }
    context.read_cluster_option(chosen_command(app).get_name());
    return context.action();
}

int report_failure(Context& context, const Error& error) {
    Terminal& terminal = context.terminal;
    const bool needs_no_words = error.fault() == Fault::interrupted && error.hint().empty();
    terminal.clear_progress();
    if (!needs_no_words) terminal.report(error);
    if (context.json) {
        const std::string object =
            error_json({error.fault(), terminal.with_cluster(error.what()), terminal.with_cluster(error.hint())});
        // A second value after a result would spoil that for a parser. The failure may also be that of stdout itself.
        if (terminal.has_printed() || !write_all(STDOUT_FILENO, object)) terminal.print_to_stderr(object);
    }
    return exit_status_for(error.fault());
}

}  // namespace

int run(std::vector<std::string> arguments) {
    catch_signals();
    Context context;
    try {
        arguments.erase(arguments.begin());
        return parse_and_run(std::move(arguments), context);
    } catch (const ReaderGone&) {
        return 128 + SIGPIPE;
    } catch (const Error& error) {
        return report_failure(context, error);
    } catch (const fs::filesystem_error& error) {
        return report_failure(context,
                              {Fault::failed, fmt::format("{}: {}", error.path1().string(), error.code().message())});
    } catch (const std::exception& error) {
        return report_failure(context, {Fault::internal, error.what(),
                                        "This is a fault in jsub. Run the command with -v to see its steps."});
    }
}

}  // namespace jsub::cli
