#include <fmt/format.h>

#include "jsub/cli/commands/tunnelling.hpp"
#include "jsub/ops/interactive/session.hpp"
#include "jsub/ops/interactive/tunnel.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct ForwardOptions {
    /// `[ID] PORT`
    Strings target;
    Strings ids;
    std::uint16_t local_port = 0;
};

int run_forward(Context& context, const ForwardOptions& options) {
    const std::uint16_t port = parse_number<std::uint16_t>(options.target.back()).value_or(0);
    if (port == 0)
        throw Error(Fault::usage, fmt::format("'{}' is not a port", options.target.back()),
                    "Give a number from 1 to 65535, as in `jsub forward 812 6006`.");
    Strings references = options.ids;
    references.insert(references.end(), options.target.begin(), options.target.end() - 1);
    auto [cluster, ids] = context.open_jobs(references);
    const Fd listener = ops::open_local_port(options.local_port, port);
    return serve_tunnel(context, cluster, ops::find_live_task(cluster, ids), port, listener, false);
}

}  // namespace

void add_forward(CLI::App& app, Context& context) {
    auto [command, options] = add_command(app, context,
                                          {"forward",
                                           "Launch",
                                           "Reach a port of a running job from here",
                                           {"jsub forward 6006", "jsub forward 812 8000 --port 9000"}},
                                          run_forward);
    command.add_option("PORT", options.target, "The port on the job's first node. A job's id may come before it")
        ->type_name("ID")
        ->required();
    command.add_option("-j,--job", options.ids, "By default, the latest job from this folder")
        ->type_name("ID")
        ->allow_extra_args(false);
    command.add_option("-p,--port", options.local_port, "The port here; by default the same, or a free one")
        ->type_name("PORT");
}

}  // namespace jsub::cli
