#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/launching.hpp"
#include "jsub/job/job.hpp"
#include "jsub/ops/files/results.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct TransferOptions {
    std::string source;
    std::optional<std::string> destination;
    std::string job;
    Strings patterns;
    bool mirror = false;
    bool recursive = false;
};

int report_transfer(Context& context, const ops::Transfer& transfer, std::string_view verb) {
    if (context.json) {
        context.terminal.print_json({{"source", transfer.source},
                                     {"destination", transfer.destination},
                                     {"files", transfer.files},
                                     {"bytes", transfer.bytes},
                                     {"deleted", transfer.deleted}});
    } else {
        context.terminal.print_line(describe_transfer(transfer, verb));
    }
    return 0;
}

int run_upload(Context& context, const TransferOptions& options) {
    backend::Cluster cluster = context.open_cluster();
    return report_transfer(
        context, ops::upload(cluster, options.source, options.destination.value_or("."), options.mirror), "Uploaded");
}

int run_download(Context& context, const TransferOptions& options) {
    const bool by_job = !options.job.empty();
    if (by_job ? options.destination.has_value() : options.source.empty() || !options.patterns.empty()) {
        throw Error(Fault::usage, "download takes a path on the cluster, or a job",
                    "Run `jsub download SRC [DST]`, or `jsub download -j ID [--include PATTERN] [DST]`.");
    }
    Strings ids = {options.job};
    backend::Cluster cluster = by_job ? context.open_cluster_of(ids) : context.open_cluster();
    if (!by_job)
        return report_transfer(
            context, ops::download(cluster, options.source, options.destination.value_or("."), options.recursive),
            "Downloaded");

    std::vector<job::Job> jobs = ops::find_jobs(cluster, ids).jobs;
    for (size_t i = 1; i < jobs.size(); ++i) jobs.front().tasks.push_back(jobs[i].tasks.front());
    return report_transfer(context, ops::download_results(cluster, jobs.front(), options.source, options.patterns),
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
    upload.add_option("SRC", up.source, "A file or folder on this machine")->type_name("FILE")->required();
    upload.add_option("DST", up.destination, "The folder to put it in, or a file's new name")->type_name("REMOTE");
    upload.add_flag("-c,--cover", up.mirror, "Also delete from the cluster's copy what SRC lacks");
    upload.add_flag("-r,--recursive", up.recursive, "Changes nothing; a folder is always copied whole");

    auto [download, down] = add_command(app, context,
                                        {"download",
                                         "Files",
                                         "Copy files, or a job's results, from the cluster",
                                         {"jsub download slurm_log/hello.out", "jsub download -r checkpoints backup",
                                          "jsub download -j 812 --include '*.json' results"}},
                                        run_download);
    download.add_option("SRC", down.source, "In your user folder, unless it starts with / or ~")->type_name("REMOTE");
    download.add_option("DST", down.destination, "The folder to put it in, or a file's new name")->type_name("FILE");
    download.add_flag("-r,--recursive", down.recursive, "Copy a folder");
    download.add_option("-j,--job", down.job, "In place of SRC: what this job made or changed")->type_name("ID");
    download.add_option("--include", down.patterns, "With -j: only files that match")
        ->type_name("PATTERN")
        ->allow_extra_args(false);
}

}  // namespace jsub::cli
