#include <fmt/format.h>

#include "jsub/cli/command.hpp"
#include "jsub/util/display.hpp"
#include "jsub/workflow/transfer.hpp"

namespace jsub::cli {
namespace {

struct TransferOptions {
    std::string source;
    std::string destination = ".";
    bool mirror = false;
    bool recursive = false;
};

int report_transfer(Context& context, const workflow::Transfer& transfer, std::string_view verb) {
    if (context.json) {
        context.terminal.print_json({{"source", transfer.source},
                                     {"destination", transfer.destination},
                                     {"files", transfer.files},
                                     {"bytes", transfer.bytes},
                                     {"deleted", transfer.deleted}});
        return 0;
    }
    const std::string place = printable(transfer.destination);
    if (transfer.files > 0)
        context.terminal.print_line(fmt::format("{} {} ({}) to {}", verb, count_of(transfer.files, "file"),
                                                format_size(transfer.bytes), place));
    if (transfer.deleted > 0)
        context.terminal.print_line(fmt::format("Deleted {} from {}", count_of(transfer.deleted, "file"), place));
    if (transfer.files + transfer.deleted == 0) context.terminal.print_line(place + " is up to date.");
    return 0;
}

int run_upload(Context& context, const TransferOptions& options) {
    workflow::Cluster cluster = context.open_cluster();
    return report_transfer(context, workflow::upload(cluster, options.source, options.destination, options.mirror),
                           "Uploaded");
}

int run_download(Context& context, const TransferOptions& options) {
    workflow::Cluster cluster = context.open_cluster();
    return report_transfer(context, workflow::download(cluster, options.source, options.destination, options.recursive),
                           "Downloaded");
}

}  // namespace

void add_transfers(CLI::App& app, Context& context) {
    auto [upload, up] = add_command(
        app, context,
        {"upload",
         "Files",
         "Copy a file or folder to the cluster",
         {"jsub upload data              # ${JSUB_USERDIR}/data in a job", "jsub upload -c data /scratch/me"}},
        run_upload);
    upload.add_option("SRC", up.source, "A file or folder on this machine")->required();
    upload.add_option("DST", up.destination, "The folder to put it in, or a file's new name");
    upload.add_flag("-c,--cover", up.mirror, "Also delete from the cluster's copy what SRC lacks");
    upload.add_flag("-r,--recursive", up.recursive, "Changes nothing; a folder is always copied whole");

    auto [download, down] = add_command(app, context,
                                        {"download",
                                         "Files",
                                         "Copy a file or folder from the cluster",
                                         {"jsub download slurm_log/hello.out", "jsub download -r checkpoints backup"}},
                                        run_download);
    download.add_option("SRC", down.source, "In your user folder, unless it starts with / or ~")->required();
    download.add_option("DST", down.destination, "The folder to put it in, or a file's new name");
    download.add_flag("-r,--recursive", down.recursive, "Copy a folder");
}

}  // namespace jsub::cli
