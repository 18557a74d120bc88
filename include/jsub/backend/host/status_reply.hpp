#pragma once

#include "jsub/backend/host/calls.hpp"
#include "jsub/backend/status.hpp"
#include "jsub/config/profile.hpp"
#include "jsub/job/report.hpp"

namespace jsub::backend {

/// What differs between the backends' replies.
struct StatusFormat {
    /// Who is asked about live jobs.
    std::string scheduler_name;
    std::function<std::vector<job::Report>(std::string_view)> parse_live;
    std::function<std::vector<job::Report>(std::string_view)> parse_ended;
};

/// Joins the sections of the status call's reply into jobs. In a list of many, an array's tasks get no logs.
Status read_status(const calls::Status::Reply& reply, const StatusQuery& query, const config::Profile& profile,
                   const StatusFormat& format);

}  // namespace jsub::backend
