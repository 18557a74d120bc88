#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/command.hpp"
#include "jsub/cli/views/files.hpp"
#include "jsub/cli/views/json.hpp"
#include "jsub/ops/files/transfer.hpp"

namespace jsub::cli {
namespace {

struct UploadOptions {
    std::string source;
    std::string destination = ".";
    bool mirror = false;
    bool recursive = false;
};

int run_upload(Context& context, const UploadOptions& options) {
    backend::Cluster cluster = context.open_cluster();
    const ops::Transfer done = ops::upload(cluster, options.source, options.destination, options.mirror);
    context.terminal.print(context.json ? transfer_json(done) : describe_transfer(done, "Uploaded") + '\n');
    return 0;
}

}  // namespace

void add_upload(CLI::App& app, Context& context) {
    auto [command, options] = add_command(
        app, context,
        {"upload",
         "Files",
         "Copy a file or folder to the cluster",
         {"jsub upload data              # ${JSUB_USERDIR}/data in a job", "jsub upload -c data /scratch/me"}},
        run_upload);
    command.add_option("SRC", options.source, "A file or folder on this machine")->type_name("FILE")->required();
    command.add_option("DST", options.destination, "The folder to put it in, or a file's new name")
        ->type_name("REMOTE");
    command.add_flag("-c,--cover", options.mirror, "Also delete from the cluster's copy what SRC lacks");
    command.add_flag("-r,--recursive", options.recursive, "Changes nothing; a folder is always copied whole");
}

}  // namespace jsub::cli
