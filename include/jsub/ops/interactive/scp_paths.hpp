#pragma once

#include <string>

namespace jsub::ops {

/// scp takes `~/` off a path before it sends that, as if every server started in the home folder. A job's starts in the
/// job's folder, so only scp's own command line tells the two apart.
/// Whether that line names a path in the home folder on `host`. Throws if it names a relative one there too.
bool names_home_on(const std::string& host, std::string_view command_line);

/// The same for the program whose ssh has started this process as its proxy, if that ssh asks for sftp.
bool does_scp_mean_home(const std::string& host);

}  // namespace jsub::ops
