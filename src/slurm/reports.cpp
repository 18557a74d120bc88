#include "jsub/slurm/reports.hpp"

#include <array>
#include <span>

#include "jsub/util/text.hpp"

namespace jsub::slurm {
namespace {

constexpr char record_separator = '\x1e';

// Slurm writes `code:signal`, except that older squeues give the raw status of wait(2).
Exit parse_exit(std::string_view text) {
    const auto halves = split(text, ':', 2);
    const int first = parse_number<int>(halves.front()).value_or(0);
    if (halves.size() == 2) return {first, parse_number<int>(halves.back()).value_or(0)};
    return {(first >> 8) & 0xff, first & 0x7f};
}

std::string unless_none(std::string_view text) {
    return text == "None" || text == "None assigned" || text == "(null)" ? "" : std::string(text);
}

struct Column {
    std::string_view in_squeue;
    std::string_view in_sacct;
    void (*store)(Report&, std::string_view);
};

// The id comes first and free text last, so that a name may hold anything.
// clang-format off
constexpr std::array columns = {
    Column{"JobArrayID", "JobID", [](Report& r, std::string_view v) { r.id = parse_job_id(v).value_or(JobId{}); }},
    Column{"JobID", "JobIDRaw", [](Report& r, std::string_view v) { r.raw_id = v; }},
    Column{"State", "State", [](Report& r, std::string_view v) { r.state = split(v, ' ').front(); }},
    Column{"exit_code", "ExitCode", [](Report& r, std::string_view v) { r.exit = parse_exit(v); }},
    Column{"RestartCnt", "", [](Report& r, std::string_view v) { r.restarts = parse_number<int>(v).value_or(0); }},
    Column{"Requeue", "", [](Report& r, std::string_view v) { r.may_requeue = v == "1"; }},
    Column{"SubmitTime", "Submit", [](Report& r, std::string_view v) { r.submitted = parse_number(v).value_or(0); }},
    Column{"StartTime", "Start", [](Report& r, std::string_view v) { r.started = parse_number(v).value_or(0); }},
    Column{"EndTime", "End", [](Report& r, std::string_view v) { r.ended = parse_number(v).value_or(0); }},
    Column{"Partition", "Partition", [](Report& r, std::string_view v) { r.partition = v; }},
    Column{"NodeList", "NodeList", [](Report& r, std::string_view v) { r.nodes = unless_none(v); }},
    Column{"Reason", "", [](Report& r, std::string_view v) { r.reason = unless_none(v); }},
    Column{"WorkDir", "WorkDir", [](Report& r, std::string_view v) { r.folder = v; }},
    Column{"Name", "JobName", [](Report& r, std::string_view v) { r.name = v; }},
};
// clang-format on

const Strings entry_columns = {"JobArrayID",    "UserName",     "State",    "Partition", "StartTime", "tres-alloc",
                               "tres-per-node", "tres-per-job", "NodeList", "Reason",    "Name"};

using Tool = std::string_view Column::*;

Strings column_names(Tool tool) {
    Strings names;
    for (const Column& column : columns) {
        if (!(column.*tool).empty()) names.emplace_back(column.*tool);
    }
    return names;
}

std::vector<Report> parse_reports(std::string_view output, char terminator, Tool tool) {
    std::vector<Report> reports;
    for (const auto& fields : parse_columns(output, column_names(tool).size(), terminator)) {
        Report report;
        auto field = fields.begin();
        for (const Column& column : columns) {
            if (!(column.*tool).empty()) column.store(report, *field++);
        }
        if (!report.id.job.empty()) reports.push_back(std::move(report));
    }
    return reports;
}

}  // namespace

std::string format_columns(const Strings& names) {
    return join(names, std::string{':', '0', field_separator, ','}) + ":0" + record_separator;
}

std::vector<std::vector<std::string_view>> parse_columns(std::string_view output, size_t count, char terminator) {
    std::vector<std::vector<std::string_view>> rows;
    for (const std::string_view record : records(output, terminator)) {
        auto fields = split(record, field_separator, count);
        if (fields.size() != count) continue;
        // Before the first field comes the last record's line end, and perhaps a heading or a wrapper's tool_output.
        fields.front() = split(fields.front(), '\n').back();
        rows.push_back(std::move(fields));
    }
    return rows;
}

Strings parse_list(std::string_view text) {
    return words(replace_all(unless_none(text), ",", " "));
}

std::string queue_entry_format() {
    return format_columns(entry_columns);
}

std::vector<QueueEntry> parse_queue_entries(std::string_view output) {
    std::vector<QueueEntry> entries;
    for (const auto& fields : parse_columns(output, entry_columns.size())) {
        const auto text = [&](size_t index) { return std::string(fields[index]); };
        QueueEntry entry{text(0),
                         text(1),
                         text(2),
                         text(3),
                         fields[2] == "PENDING" ? 0 : parse_number(fields[4]).value_or(0),
                         parse_resources(fields[5]),
                         unless_none(fields[8]),
                         unless_none(fields[9]),
                         text(10)};
        // Without accounting, the list of resources has no GPUs.
        entry.resources.emplace(any_gpu, std::max(amount_of(resources_of(parse_gpus(fields[6])), any_gpu) *
                                                      amount_of(entry.resources, "node"),
                                                  amount_of(resources_of(parse_gpus(fields[7])), any_gpu)));
        entries.push_back(std::move(entry));
    }
    return entries;
}

std::string queue_format() {
    return format_columns(column_names(&Column::in_squeue));
}

std::vector<Report> parse_queue(std::string_view output) {
    return parse_reports(output, record_separator, &Column::in_squeue);
}

std::string accounting_format() {
    return join(column_names(&Column::in_sacct), ",");
}

std::vector<Report> parse_accounting(std::string_view output) {
    return parse_reports(output, '\n', &Column::in_sacct);
}

bool is_end_state(std::string_view state) {
    constexpr std::array<std::string_view, 10> states = {"COMPLETED",     "FAILED",    "CANCELLED", "TIMEOUT",
                                                         "OUT_OF_MEMORY", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL",
                                                         "DEADLINE",      "REVOKED"};
    return is_among(state, states);
}

std::vector<Partition> parse_partitions(std::string_view output) {
    std::vector<Partition> partitions;
    for (const std::string_view line : records(output)) {
        const Strings fields = words(line);
        if (fields.size() != 4 || !is_digits(fields[3])) continue;
        const bool is_default = fields[0].ends_with('*');
        partitions.push_back({fields[0].substr(0, fields[0].size() - (is_default ? 1 : 0)), is_default,
                              fields[1] == "up", fields[2], parse_number<int>(fields[3]).value_or(0)});
    }
    return partitions;
}

}  // namespace jsub::slurm
