#pragma once

#include "jsub/backend/host/host.hpp"
#include "jsub/backend/sessions.hpp"

namespace jsub::backend {

/// Does what `Sessions::sync` promises.
SyncOutcome sync_work_folder(Host& host, const LiveTask& task, const Edits& edits);

}  // namespace jsub::backend
