#include "jsub/slurm/reasons.hpp"

#include <array>

#include "jsub/util/text.hpp"

namespace jsub::slurm {
namespace {

struct ReasonRule {
    /// The reason has each of these parts.
    std::string_view parts;
    Outlook outlook;
    std::string_view words;
    std::string_view command = {};
};

using enum Outlook;

// The first rule that fits counts.
// clang-format off
constexpr std::array reason_rules = {
    ReasonRule{"WaitingForVM", later, "it waits for its VM, which takes a minute or more, or for its turn"},
    ReasonRule{"VMStarting", later, "its VM has started, and is about to fetch the job"},
    ReasonRule{"VMRestarting", later, "it was preempted, or resumes, and its next attempt is about to start"},
    ReasonRule{"StockOut", later, "the region has no VM of this kind free", "jsub why {id}"},
    ReasonRule{"CloudQuota", later, "the project's quota is too low for its VM", "jsub why {id}"},
    ReasonRule{"MissingRole", later, "its VM seems to lack a role", "jsub why {id}"},
    ReasonRule{"JobHeldUser", blocked, "you have held it", "jsub release {id}"},
    ReasonRule{"JobHeldAdmin", blocked, "an administrator has held it"},
    ReasonRule{"JobHoldMaxRequeue", blocked, "Slurm has held it after too many failed starts", "jsub release {id}"},
    ReasonRule{"requeued held", blocked, "Slurm has held it after a failed start", "jsub release {id}"},
    ReasonRule{"requeued in held state", blocked, "it was held when it was queued again", "jsub release {id}"},
    ReasonRule{"DependencyNeverSatisfied", never, "a job that it depends on did not end as it needs", "jsub cancel {id}"},
    ReasonRule{"Dependency", later, "it waits for another job to end"},
    ReasonRule{"BeginTime", later, "its begin time has not come yet"},
    ReasonRule{"JobArrayTaskLimit", later, "as many of its tasks run at once as fit"},
    ReasonRule{"NotQueuedYet", later, "the site limits how many jobs may be queued, so it joins the queue as earlier cells end"},
    ReasonRule{"WaitingForGPUs", later, "jsub's jobs on this host are using the GPUs that it needs", "jsub nodes"},
    ReasonRule{"ReqNodeNotAvail maintenance", later, "it would not end before the next maintenance; less time might fit"},
    ReasonRule{"ReqNodeNotAvail", later, "nodes that it needs are down, drained or reserved", "jsub nodes -l"},
    ReasonRule{"Nodes required", later, "nodes that it needs are down, drained or kept for other partitions", "jsub nodes -l"},
    ReasonRule{"NodeDown", later, "a node that it needs is down", "jsub nodes -l"},
    ReasonRule{"PartitionDown", blocked, "its partition is down", "jsub nodes"},
    ReasonRule{"PartitionInactive", blocked, "its partition is closed", "jsub nodes"},
    ReasonRule{"PartitionTimeLimit", never, "it asks for more time than its partition allows", "jsub nodes"},
    // Slurm gives these two also while nodes are down.
    ReasonRule{"PartitionNodeLimit", later, "its partition does not have that many nodes for it now", "jsub nodes -l"},
    ReasonRule{"PartitionConfig", blocked, "its partition does not have what it asks for", "jsub nodes -l"},
    ReasonRule{"BadConstraints", never, "no node has what it asks for", "jsub nodes -l"},
    ReasonRule{"InvalidAccount", never, "you may not use its account"},
    ReasonRule{"InvalidQOS", never, "you may not use its QoS", "jsub nodes"},
    ReasonRule{"NotAllowed", never, "its partition does not take its account or QoS", "jsub nodes"},
    ReasonRule{"not permitted", never, "its partition does not take its account or QoS", "jsub nodes"},
    ReasonRule{"Grp Run Min", later, "the running jobs of your account or QoS have booked all the time that it allows"},
    ReasonRule{"RunMinsPerUser", later, "your running jobs have booked all the time that its QoS allows one user", "jsub ps"},
    ReasonRule{"RunMinsPerAccount", later, "your account's running jobs have booked all the time that its QoS allows"},
    ReasonRule{"QOSUsageThreshold", blocked, "your fair share is below what its QoS needs"},
    ReasonRule{"Grp Minutes", blocked, "your account or QoS has too little of its allowance left"},
    ReasonRule{"GrpWall", blocked, "your account or QoS has too little of its allowance left"},
    ReasonRule{"QOSMin", never, "it asks for less than its QoS needs", "jsub nodes"},
    ReasonRule{"Max PerJob", never, "it asks for more than its QoS or account allows for one job", "jsub nodes"},
    ReasonRule{"Max PerNode", never, "it asks for more than its QoS or account allows on one node", "jsub nodes"},
    ReasonRule{"Max PerUser", later, "your running jobs use as much as its QoS allows one user", "jsub ps"},
    ReasonRule{"AssocMaxJobs", later, "you have as many running jobs as your account allows", "jsub ps"},
    ReasonRule{"Max PerAccount", later, "your account's running jobs use as much as its QoS allows"},
    ReasonRule{"QOSGrp", later, "the running jobs of its QoS use as much as that allows"},
    ReasonRule{"AssocGrp", later, "your account's running jobs use as much as that allows"},
    ReasonRule{"AssocMaxSubmitJob", later, "you have as many queued jobs as your account allows", "jsub ps"},
    ReasonRule{"MaxMemPerLimit", never, "it asks for more memory on a node, or for each CPU, than its partition allows", "jsub nodes"},
    ReasonRule{"Association Limit", later, "your account has reached one of its limits"},
    ReasonRule{"QOS Limit", later, "its QoS has reached one of its limits"},
    ReasonRule{"AccountingPolicy", later, "a limit of your account or QoS keeps it back"},
    ReasonRule{"BurstBufferResources", later, "it waits for room in the burst buffer"},
    ReasonRule{"BurstBufferStageIn", later, "its files are being copied to the burst buffer"},
    ReasonRule{"BurstBufferOperation", blocked, "its burst buffer has failed"},
    ReasonRule{"Resources", later, "it is next in line, once what it asks for is free"},
    ReasonRule{"Priority", later, "other jobs are ahead of it"},
    ReasonRule{"Licenses", later, "it waits for a licence"},
    ReasonRule{"ReservationDeleted", blocked, "Slurm has held it, since its reservation has been deleted", "jsub cancel {id}"},
    ReasonRule{"ReservationInvalid", never, "it cannot use its reservation", "jsub cancel {id}"},
    ReasonRule{"Reservation", later, "its reservation has not begun, or is full"},
    ReasonRule{"Prolog", later, "its nodes are being prepared"},
    ReasonRule{"Cleaning", later, "its last attempt is still being cleaned up"},
    ReasonRule{"Constraints", later, "no node that is free has the features that it asks for", "jsub nodes -l"},
    ReasonRule{"DeadLine", never, "it can no longer end by its deadline", "jsub cancel {id}"},
    ReasonRule{"SchedDefer", later, "the scheduler has put off looking at it"},
    ReasonRule{"WaitingForScheduling", later, "the scheduler has not looked at it yet"},
    ReasonRule{"FedJobLock", later, "the clusters of the federation are settling which of them runs it"},
    ReasonRule{"MaxPoweredUpNodes", later, "as many nodes are powered up as the site allows"},
    ReasonRule{"MpiPortsBusy", later, "the ports that it needs for MPI are in use"},
    ReasonRule{"NvidiaImexChannels", later, "it waits for a free IMEX channel between its GPUs"},
    ReasonRule{"FrontEndDown", later, "the node that starts jobs is down"},
    ReasonRule{"Power", later, "it waits until the site has power to spare"},
    // A job that is queued again may keep the reason for which it ended.
    ReasonRule{"SystemFailure", later, "its last attempt met a failure of Slurm, a disk or the network"},
    ReasonRule{"JobLaunchFailure", later, "its last attempt could not be started"},
    ReasonRule{"NonZeroExitCode", later, "its last attempt failed"},
    ReasonRule{"RaisedSignal", later, "its last attempt was ended by a signal"},
    ReasonRule{"OutOfMemory", later, "its last attempt ran out of memory"},
    ReasonRule{"TimeLimit", later, "its last attempt ran out of time"},
    ReasonRule{"InactiveLimit", later, "its last attempt was idle for longer than the site allows"},
};
// clang-format on

}  // namespace

WaitReason explain_reason(std::string_view reason) {
    if (reason.empty() || reason == "None") return {later, "the scheduler has not looked at it yet", ""};
    for (const ReasonRule& rule : reason_rules) {
        const bool fits =
            std::ranges::all_of(split(rule.parts, ' '), [&](std::string_view part) { return contains(reason, part); });
        if (fits) return {rule.outlook, std::string(rule.words), std::string(rule.command)};
    }
    return {later, "jsub does not know what Slurm means by that", ""};
}

}  // namespace jsub::slurm
