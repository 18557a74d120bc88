#include "jsub/config/profile.hpp"
#include "jsub/importers/sbatch.hpp"
#include "jsub/importers/tcloud.hpp"
#include "jsub/jobfile/spec.hpp"
#include "jsub/slurm/directives.hpp"
#include "jsub/util/process.hpp"
#include "jsub/util/shell.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::plan {

TEST_CASE("properties of converting sbatch scripts") {
    const auto value = text_of({"a", "1", " ", "'", "\"", "\\", "#", "$x", ":", ",", "=", "-", "é", "{", "[", "*"});
    rc::prop("a directive's value survives being written, read and converted", [&] {
        const slurm::Option option{"comment", 'a' + *value + 'z'};
        const std::string script = "#!/bin/bash\n#SBATCH -N2 " + slurm::directive(option) + " # why\nls\n";
        RC_ASSERT(slurm::read_directives(script, "s").directives.at(1).option == option);
        RC_ASSERT(jobfile::parse_job_file(importers::convert_sbatch(script, "s", "s").text, "j").options.at(1) ==
                  option);
    });
    rc::prop("commands print the same after conversion, or stay in their file", [] {
        const std::string body = "echo " +
                                 *text_of({"a", " ", "\necho ", "\n", "'b: c'", "\"$x\"", " # d", " \\\n ", "\nx=1\n",
                                           " && echo e", "\nfalse\n", "-f", "\t"}) +
                                 "\necho end\n";
        RC_PRE(run_process({{"bash", "-n", "-c", body}}).status == 0);
        const Strings items =
            jobfile::parse_job_file(importers::convert_sbatch("#!/bin/bash\n" + body, "s", "s").text, "j").entrypoint;
        std::string converted;
        for (const std::string& item : items) converted += "eval " + shell_quote(item) + " || exit\n";
        RC_ASSERT(items == Strings{"/bin/bash s"} || bash_output(converted) == bash_output(body));
    });
}

TEST_CASE("tcloud's hosts lead one to the next") {
    const config::Profile profile =
        importers::parse_tcloud_user(R"({"username": "al", "SSHpath": ["gate", "login"], "PORT": 2222})", "f");
    CHECK((profile.host == "login" && profile.jump == "al@gate:2222" && profile.port == "2222"));
}

}  // namespace jsub::plan
