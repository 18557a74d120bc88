#pragma once

#include "jsub/backend/host/calls.hpp"
#include "jsub/backend/status.hpp"
#include "jsub/config/profile.hpp"
#include "jsub/job/report.hpp"

namespace jsub::backend {

/// Reads one backend's rows.
using ReportParser = std::function<std::vector<job::Report>(std::string_view)>;

/// Joins the sections of the status call's reply into jobs. In a list of many, an array's tasks get no logs.
Status read_status(const calls::Status::Reply& reply, const StatusQuery& query, const config::Profile& profile,
                   const ReportParser& parse_live, const ReportParser& parse_ended);

}  // namespace jsub::backend
