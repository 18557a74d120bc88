#include "jsub/job/record.hpp"

#include <nlohmann/json.hpp>

#include <map>

#include "jsub/util/text.hpp"

namespace jsub::job {

NLOHMANN_JSON_SERIALIZE_ENUM(Purpose, {{Purpose::batch, ""}, {Purpose::run, "run"}, {Purpose::jupyter, "jupyter"}})

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunRecord, name, project, submitted, log, error_log, array, cells, pack,
                                                shares_workdir, dependency, commit, dirty, kind, time_limit, chosen,
                                                origin, whole, frozen_at)

std::vector<std::optional<slurm::TaskIndex>> RunRecord::indexes() const {
    const auto tasks = slurm::parse_task_ranges(!chosen.empty() ? chosen
                                                : cells > 0     ? "0-" + std::to_string(cells - 1)
                                                                : array);
    if (!tasks) return {std::nullopt};
    return {tasks->begin(), tasks->end()};
}

std::string format_record(const RunRecord& record) {
    nlohmann::json object = record;
    // The status script counts exit records against this.
    object["tasks"] = record.indexes().size();
    return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::optional<RunRecord> parse_record(std::string_view text) {
    try {
        return nlohmann::json::parse(text).get<RunRecord>();
    } catch (const nlohmann::json::exception&) {
        return std::nullopt;
    }
}

TaskRecord parse_task_record(std::string_view text) {
    std::map<std::string_view, std::string> values;
    for (const std::string_view line : records(text)) {
        const auto halves = split(line, '=', 2);
        values[halves.front()] = halves.back();
    }
    return {.state = State::parse(values["state"]),
            .status = parse_number<int>(values["status"]),
            .restarts = parse_number<int>(values["restarts"]).value_or(0),
            .slurm_id = values["id"],
            .nodes = values["nodes"],
            .partition = values["partition"],
            .started = parse_number(values["started"]).value_or(0),
            .written = parse_number(values["time"]).value_or(0),
            .log = values["stdout"],
            .error_log = values["stderr"],
            .reason = values["reason"]};
}

}  // namespace jsub::job
