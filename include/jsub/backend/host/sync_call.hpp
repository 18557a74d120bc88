#pragma once

#include "jsub/backend/host/host.hpp"
#include "jsub/backend/sessions.hpp"

namespace jsub::backend {

/// The script that a session on a terminal runs.
struct SessionFile {
    std::string path;
    std::string text;
};

/// Does what `Sessions::sync` promises. With the edits it writes that file, unless its path is empty.
SyncOutcome sync_work_folder(Host& host, const LiveTask& task, const Edits& edits, const SessionFile& session);

}  // namespace jsub::backend
