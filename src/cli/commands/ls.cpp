#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/command.hpp"
#include "jsub/cli/terminal/table.hpp"
#include "jsub/ops/files/listing.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/interrupt.hpp"

namespace jsub::cli {
namespace {

struct LsOptions {
    std::string path;
    bool long_form = false;
    bool all = false;
    bool reverse = false;
};

std::string type_of(const ops::FileEntry& entry) {
    if (entry.mode.starts_with('d')) return "folder";
    return entry.mode.starts_with('l') ? "link" : "file";
}

int run_ls(Context& context, const LsOptions& options) {
    backend::Cluster cluster = context.open_cluster();
    std::vector<ops::FileEntry> entries = ops::list_files(cluster, options.path);
    std::erase_if(entries, [&](const auto& entry) {
        return !options.all && entry.name.starts_with('.') && entry.name != options.path;
    });
    if (options.reverse) std::ranges::reverse(entries);

    Json list = Json::array();
    std::vector<Row> rows;
    for (const ops::FileEntry& entry : entries) {
        const std::string type = type_of(entry);
        const Style style = type == "folder" ? Style::bold : type == "link" ? Style::cyan : Style::plain;
        if (context.json) {
            list.push_back({{"name", entry.name},
                            {"type", type},
                            {"mode", entry.mode},
                            {"size", entry.size},
                            {"modified", moment_json(entry.modified)},
                            {"target", type == "link" ? Json(entry.link_target) : Json()}});
        } else if (options.long_form) {
            rows.push_back({{entry.mode},
                            {format_size(entry.size)},
                            {format_moment(entry.modified, unix_time())},
                            {entry.name + (type == "link" ? " -> " + entry.link_target : ""), style}});
        } else {
            rows.push_back({{entry.name, style}});
        }
    }
    if (context.json) {
        context.terminal.print_json(list);
    } else {
        context.terminal.print(format_table({{}, {"", Column::Kind::number}, {}, {}}, rows, context.terminal.out()));
    }
    return 0;
}

}  // namespace

void add_ls(CLI::App& app, Context& context) {
    auto [command, options] = add_command(
        app, context,
        {"ls", "Files", "List files on the cluster", {"jsub ls", "jsub ls -l slurm_log", "jsub ls /data"}}, run_ls);
    command.add_option("PATH", options.path, "In your user folder, unless it starts with / or ~")->type_name("REMOTE");
    command.add_flag("-l,--long", options.long_form, "Show modes, sizes and times");
    command.add_flag("-a,--all", options.all, "Show names that start with a dot");
    command.add_flag("-r,--reverse", options.reverse, "Reverse the order");
}

}  // namespace jsub::cli
