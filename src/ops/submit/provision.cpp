#include "jsub/ops/submit/provision.hpp"

#include <fmt/format.h>

#include "jsub/jobfile/requirements.hpp"
#include "jsub/plan/launcher.hpp"
#include "jsub/snapshot/archive.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::ops {
namespace {

// Until a job has seen the driver. Builds for CUDA 12 run on any driver of that series.
const std::string assumed_cuda = "12.0";
constexpr size_t output_kept = 1 << 14;

std::string given_cuda(const jobfile::JobSpec& spec, const config::Profile& profile) {
    const auto found = std::ranges::find(spec.variables, "CONDA_OVERRIDE_CUDA", &jobfile::Variable::name);
    const std::string own = found != spec.variables.end() ? found->value.value_or("") : "";
    return config::is_version(own) ? own : profile.cuda;
}

Strings srun_options(const slurm::Options& options) {
    Strings words = {"--job-name=jsub-build", "--nodes=1", "--ntasks=1", "--time=2:00:00", "--time-min=10"};
    // A GPU partition may take no job without a GPU.
    for (const char* name : {"clusters", "account", "partition", "qos", "reservation", "constraint", "gres", "mem",
                             "mem-per-cpu", "cpus-per-task"}) {
        if (const auto value = options.value(name)) words.push_back(fmt::format("--{}={}", name, *value));
    }
    if (plan::requests_gpus(options) && !options.has("gres")) words.emplace_back("--gpus=1");
    return words;
}

void add_conda_inputs(transport::Request& request, const environment::Recipe& recipe, const jobfile::JobSpec& spec) {
    Strings options = recipe.pip;
    std::erase_if(options, std::not_fn(jobfile::is_index_option));
    // pip fills in ${NAME} from its environment, which is how a private index gets its token.
    Strings secrets;
    for (const jobfile::Variable& variable : spec.variables) {
        const auto value = variable.value ? std::nullopt : environment_variable(variable.name);
        if (value && contains(join(recipe.pip, " "), "${" + variable.name + '}'))
            secrets.push_back(variable.name + '=' + *value);
    }
    request.inputs.insert({{"secrets", secrets},
                           {"channels", recipe.channels},
                           {"packages", recipe.packages},
                           {"pip", recipe.pip},
                           {"pip_options", options}});
}

void add_image_inputs(transport::Request& request, const environment::Recipe& recipe,
                      const jobfile::Environment& environment, const config::Profile& profile) {
    const std::string method = recipe.method == environment::Recipe::Method::pull    ? "pull"
                               : recipe.method == environment::Recipe::Method::build ? "build"
                                                                                     : "copy";
    Strings flags = environment.flags;
    std::erase_if(flags, [](const std::string& flag) { return flag != "--no-https" && flag != "--nohttps"; });
    request.inputs.insert({{"runtime", profile.runtime_path()},
                           {"image", recipe.image},
                           {"method", method},
                           {"context", recipe.context},
                           {"pull_flags", flags}});
}

// The key names these very bytes. If they have changed since, the pack is cut short and nothing is built.
void send_inputs(const environment::Recipe& recipe, const fs::path& folder, const Sink& sink,
                 const backend::Events& events) {
    std::vector<snapshot::File> files;
    std::uint64_t total = 0;
    for (const auto& [path, hash] : recipe.files) {
        files.push_back({path, snapshot::stamp_at(folder / path)});
        total += files.back().stamp.size;
    }
    std::string held;
    const Sink one_behind = [&](std::string_view bytes) { sink(std::exchange(held, bytes)); };
    const snapshot::Layer sent = snapshot::write_archive(
        folder, files, one_behind, [&](std::uint64_t done) { events.progress("Sending", done, total); });
    for (size_t i = 0; i < recipe.files.size(); ++i) {
        if (i >= sent.files.size() || sent.files[i].hash != recipe.files[i].second)
            throw snapshot::ChangingFile(recipe.files[i].first);
    }
    sink(held);
}

Error build_failure(std::string_view output, const environment::Recipe& recipe, const std::string& place) {
    const bool is_conda = recipe.method == environment::Recipe::Method::conda;
    const std::string message = fmt::format("the {} could not be {}", is_conda ? "environment" : "image",
                                            recipe.method == environment::Recipe::Method::pull ? "pulled" : "built");
    const std::string lowered = to_lower(output);
    if (contains(lowered, "no space left") || contains(lowered, "quota exceeded")) {
        return {Fault::failed, fmt::format("{}: the disk or your quota is full at {}", message, place),
                "Free some space; `jsub env ls` and `jsub env rm` may help."};
    }
    if (contains(lowered, "terms of service")) {
        return {
            Fault::failed, message + ": the `defaults` channel has terms of service, and jsub accepts none for you",
            "Replace `defaults` with conda-forge in `channels`, or accept the terms yourself with `conda tos accept`."};
    }
    return {Fault::failed, message,
            fmt::format("The reason is just above. Change {}, and try again.",
                        is_conda ? "`dependencies` or `channels`" : "`container` or its recipe")};
}

void run_build(backend::Cluster& cluster, transport::Request request, const environment::Recipe& recipe,
               const std::string& announcement) {
    std::string output;
    request.on_stream = [&](const std::string& section, std::string_view text) {
        if (section == "stream_start" && text.empty()) cluster.events().note(announcement);
        cluster.events().tool_output(text);
        output += text;
        if (output.size() > 2 * output_kept) output.erase(0, output.size() - output_kept);
    };
    const transport::Reply reply = cluster.call(request);
    if (reply.has("error")) throw transport::script_error(reply);
    if (reply.has("failed")) throw build_failure(output, recipe, cluster.profile().root_folder() + "/envs");
}

// The toolkit version that a package, a pip line or a module pins, such as 12.4.
std::string pinned_cuda(std::string_view text) {
    const std::string name = jobfile::package_name(split(text, '/').front());
    if (is_among(name, Strings{"cuda", "cuda-version", "cuda-toolkit", "cudatoolkit", "cuda-runtime", "cuda-nvcc",
                               "pytorch-cuda"}) &&
        !contains(text, "<")) {
        const std::string_view rest = text.substr(std::min(text.find_first_of("0123456789"), text.size()));
        return std::string(rest.substr(0, rest.find_first_not_of("0123456789.")));
    }
    for (const char* tag : {"+cu", "/cu"}) {
        const std::string_view digits = contains(text, tag) ? text.substr(text.find(tag) + 3, 3) : "";
        if (digits.size() == 3 && is_digits(digits)) return fmt::format("{}.{}", digits.substr(0, 2), digits.substr(2));
    }
    return "";
}

std::pair<int, int> major_and_minor(std::string_view version) {
    const auto parts = split(version, '.');
    return {parse_number<int>(parts[0]).value_or(0), parts.size() > 1 ? parse_number<int>(parts[1]).value_or(0) : 0};
}

}  // namespace

void add_environment_inputs(transport::Request& request, const plan::JobPlan& plan, const environment::Recipe& recipe,
                            const config::Profile& profile) {
    const jobfile::Environment& environment = plan.spec.environment;
    const std::string path = !environment.venv.empty() ? profile.in_home(environment.venv) + "/bin/activate"
                             : environment::is_image_on_cluster(environment.container)
                                 ? profile.in_home(environment.container)
                                 : "";
    const std::string name = !environment.uses_conda()         ? ""
                             : contains(environment.name, "/") ? profile.in_home(environment.name)
                                                               : environment.name;
    const std::string partitions = plan.options.value("partition").value_or("");
    const auto partition_list = split(partitions, ',');
    request.inputs.insert(
        {{"conda", profile.conda_path()},
         {"env_path", path},
         {"env_name", name},
         {"env_key", recipe.key},
         {"is_image", backend::flag(!environment.container.empty())},
         {"runtime", profile.runtime_path()},
         {"env_lookup", backend::flag(environment.uses_conda() && !environment.has_packages())},
         {"wants_cuda", backend::flag(environment.container.empty() && plan::requests_gpus(plan.options))},
         {"cuda", given_cuda(plan.spec, profile)},
         {"assumed_cuda", assumed_cuda},
         {"partitions", partitions.empty() ? Strings{} : Strings(partition_list.begin(), partition_list.end())}});
}

void build_on_cluster(backend::Cluster& cluster, const transport::Reply& reply, const plan::JobPlan& plan,
                      const environment::Recipe& recipe, const fs::path& folder, bool rebuild) {
    const config::Profile& profile = cluster.profile();
    const jobfile::Environment& environment = plan.spec.environment;
    const bool is_conda = recipe.method == environment::Recipe::Method::conda;
    const bool on_compute =
        profile.build_on == "compute" && profile.has_scheduler() && recipe.method != environment::Recipe::Method::copy;
    transport::Request request{{"store", "enclosing_job", "scheduler/queue", "runtime", "conda", "build_lock",
                                "engine_image", is_conda ? "create_environment" : "create_image", "build"},
                               {{"key", std::string(reply["unbuilt"])},
                                {"description", printable(recipe.description)},
                                {"rebuild", backend::flag(rebuild)},
                                {"has_pack", backend::flag(!recipe.files.empty())},
                                {"srun", on_compute ? srun_options(plan.options) : Strings{}}}};
    if (!recipe.files.empty())
        request.payload = [&](const Sink& sink) { send_inputs(recipe, folder, sink, cluster.events()); };

    std::string announcement = fmt::format("Preparing the image {}", printable(recipe.description));
    if (is_conda) {
        const std::string cuda = !reply.has("cuda")      ? ""
                                 : reply["cuda"].empty() ? assumed_cuda
                                                         : std::string(reply["cuda"]);
        add_conda_inputs(request, recipe, plan.spec);
        request.inputs.insert(
            {{"stays_writable", backend::flag(!environment.has_packages())},
             {"conda", profile.conda_path()},
             {"cuda", cuda},
             {"conda_hint",
              "Run `jsub init --micromamba FILE_OR_URL` to install one, or `jsub config set conda PATH`."}});
        announcement = fmt::format("Building the environment{}{}",
                                   environment.name.empty() ? "" : ' ' + printable(environment.name),
                                   cuda.empty() ? "" : " for CUDA " + cuda);
        if (reply.has("cuda") && reply["cuda"].empty()) {
            cluster.events().note(
                "No job has seen the GPU nodes' driver yet, so its CUDA version is a guess. `jsub config set cuda "
                "VERSION` gives it.");
        }
    } else {
        add_image_inputs(request, recipe, environment, profile);
    }
    run_build(cluster, request, recipe,
              announcement + (on_compute ? " on a compute node" : "") + "; later submits reuse it.");
}

fs::path build_here(const jobfile::Environment& environment, const fs::path& folder, bool rebuild,
                    const backend::Events& events) {
    if (!environment.has_packages()) {
        throw Error(Fault::usage, "the job file lists no dependencies to install", "Add some with `jsub add PACKAGE`.");
    }
    const environment::Recipe recipe = environment::make_recipe(environment, folder);
    // Here the project is installed into the environment itself, which then belongs to this folder.
    const std::string key = environment.project_installs.empty()
                                ? recipe.key
                                : short_hash(recipe.key + join(environment.project_installs, "\n") + folder.string());

    config::Profile here;
    here.local = "true";
    here.root = config::data_folder();
    backend::Cluster machine(here, events);
    transport::Request request{{"runtime", "conda", "create_environment", "install_project", "install"},
                               {{"key", key},
                                {"project", folder.string()},
                                {"rebuild", backend::flag(rebuild)},
                                {"conda_hint", "Install micromamba, and put it on PATH."}}};
    add_conda_inputs(request, recipe, {});
    request.inputs["project_lines"] = environment.project_installs;
    request.shell = transport::Shell::plain;
    request.timeout = std::chrono::hours(2);
    const Fd only_builder = lock(config::data_folder() / "envs/.lock");
    run_build(machine, request, recipe, "Building the environment on this machine.");
    return fs::canonical(config::data_folder() / "envs" / key);
}

Strings notes_on_cuda(const jobfile::JobSpec& spec, const transport::Reply& reply) {
    Strings notes;
    const std::string_view driver = reply["cuda"];
    for (const Strings& list : {spec.environment.dependencies, spec.environment.pip, spec.modules}) {
        for (const std::string& entry : list) {
            if (driver.empty() || major_and_minor(pinned_cuda(entry)) <= major_and_minor(driver)) continue;
            notes.push_back(printable(fmt::format(
                "'{}' is newer than the CUDA {} of the nodes' driver, and may not run there.", entry, driver)));
        }
    }
    if (const Strings builds = backend::fields_of(reply["cpu_builds"]); !builds.empty()) {
        notes.push_back(printable(
            fmt::format("This job asks for a GPU, but its environment has a CPU build: {}.", join(builds, ", "))));
    }
    return notes;
}

}  // namespace jsub::ops
