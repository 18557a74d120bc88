#include "jsub/ops/submit/retries.hpp"

#include "jsub/backend/submission.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::ops {
namespace {

// The steps that follow these outcomes, up to the error that ends the submit.
std::string steps_after(const std::string& outcomes, size_t datasets = 0, bool is_frozen = false) {
    const std::map<std::string, backend::SubmitOutcome> outcome_named = {
        {"queued", backend::Queued{"1"}},
        {"rejected", backend::Rejected{Error(Fault::rejected, "no such partition")}},
        {"limits", backend::LimitsChanged{}},
        {"archives", backend::ArchivesMissing{}},
        {"unbuilt", backend::Unbuilt{}},
        {"dataset", backend::DatasetMissing{}},
        {"again", backend::TryAgain{}},
        {"changed", backend::FileChanged{Error(Fault::failed, "a.txt changed")}},
        {"lost", backend::ReplyLost{}}};
    const std::map<Step, std::string> name_of = {{Step::finish, "finish"},   {Step::repeat, "repeat"},
                                                 {Step::start_over, "anew"}, {Step::resend_archives, "resend"},
                                                 {Step::build, "build"},     {Step::supply_dataset, "supply"}};
    Retries retries(datasets, is_frozen);
    Strings steps;
    try {
        for (const std::string& name : words(outcomes))
            steps.push_back(name_of.at(retries.after(outcome_named.at(name))));
    } catch (const Error& error) {
        steps.push_back('[' + std::string(fault_code(error.fault())) + ": " + error.what() + ']');
    }
    return join(steps, " ");
}

const std::string gives_up = "[unreachable: the submit broke off again and again, and no job was queued]";

}  // namespace

TEST_CASE("each outcome of a try leads to its step") {
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"queued", "finish"},
        {"rejected", "[rejected: no such partition]"},
        {"limits queued", "repeat finish"},
        {"archives queued", "resend finish"},
        {"unbuilt queued", "build finish"},
        {"dataset queued", "supply finish"},
        {"again queued", "anew finish"},
        {"lost queued", "anew finish"},
        {"lost rejected", "anew [rejected: no such partition]"},
        {"changed changed queued", "repeat repeat finish"},
        {"changed changed changed", "repeat repeat [failed: a.txt changed]"},
        {"changed limits archives unbuilt lost again queued", "repeat repeat resend build anew anew finish"},
        {"lost lost lost lost lost lost queued", "anew anew anew anew anew anew finish"},
        {"lost lost lost lost lost lost lost", "anew anew anew anew anew anew " + gives_up},
        {"lost lost lost lost lost lost rejected", "anew anew anew anew anew anew [rejected: no such partition]"},
    };
    for (const auto& [outcomes, steps] : cases) {
        CAPTURE(outcomes);
        CHECK(steps_after(outcomes) == steps);
    }
}

TEST_CASE("each dataset allows one more try") {
    const std::string outcomes = "dataset dataset lost lost lost lost lost lost ";
    const std::string steps = "supply supply anew anew anew anew anew anew ";
    CHECK(steps_after(outcomes + "queued", 2) == steps + "finish");
    CHECK(steps_after(outcomes + "lost", 2) == steps + gives_up);
}

TEST_CASE("a rerun has no files to send again") {
    CHECK(steps_after("lost archives", 0, true) == "anew [failed: that job's code is no longer on the cluster]");
}

}  // namespace jsub::ops
