#pragma once

#include "jsub/util/text.hpp"

namespace jsub::jobfile {

/// Those that start tasks on all the job's nodes come first. The others start them on their own node.
inline const Strings job_wide_launchers = {"srun", "mpirun", "mpiexec"};

inline const Strings node_launchers = {"torchrun", "torch.distributed.run", "torch.distributed.launch", "deepspeed",
                                       "accelerate"};

/// The program in some shell text that starts tasks by itself, such as srun, mpirun or torchrun. Empty if it has none.
std::string find_own_launcher(std::string_view text);

}  // namespace jsub::jobfile
