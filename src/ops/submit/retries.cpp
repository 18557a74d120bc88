#include "jsub/ops/submit/retries.hpp"

#include "jsub/util/overloaded.hpp"

namespace jsub::ops {
namespace {

// A try may be needed for each of: new limits, lost archives, the environment, a changing file, a lost link.
// Each dataset adds one.
constexpr size_t usual_tries = 7;

// A file that is still being written would change during every try.
constexpr size_t tries_with_changing_file = 3;

}  // namespace

Retries::Retries(size_t datasets, bool is_frozen) : most_tries_(usual_tries + datasets), is_frozen_(is_frozen) {}

Step Retries::choose(const backend::SubmitOutcome& outcome) const {
    return std::visit(Overloaded{
                          [](const backend::Queued&) { return Step::finish; },
                          [](const backend::Rejected& rejected) -> Step { throw rejected.error; },
                          [](const backend::LimitsChanged&) { return Step::repeat; },
                          [this](const backend::FileChanged& changed) {
                              if (tries_ >= tries_with_changing_file) throw changed.error;
                              return Step::repeat;
                          },
                          [this](const backend::ArchivesMissing&) {
                              if (!is_frozen_) return Step::resend_archives;
                              throw Error(Fault::failed, "that job's code is no longer on the cluster",
                                          "Submit the project afresh.");
                          },
                          [](const backend::Unbuilt&) { return Step::build; },
                          [](const backend::DatasetMissing&) { return Step::supply_dataset; },
                          [](const backend::TryAgain&) { return Step::start_over; },
                          [](const backend::ReplyLost&) { return Step::start_over; },
                      },
                      outcome);
}

Step Retries::after(const backend::SubmitOutcome& outcome) {
    ++tries_;
    const Step step = choose(outcome);
    if (step == Step::finish || tries_ < most_tries_) return step;
    throw Error(Fault::unreachable, "the submit broke off again and again, and no job was queued",
                "Check your network, and submit again.");
}

}  // namespace jsub::ops
