#include "jsub/backend/host/submit_call.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "jsub/backend/host/environments.hpp"
#include "jsub/jobfile/hub_address.hpp"
#include "jsub/plan/arrays.hpp"
#include "jsub/plan/launcher.hpp"
#include "jsub/plan/render.hpp"
#include "jsub/slurm/log_pattern.hpp"
#include "jsub/slurm/reports.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::backend {
namespace {

constexpr size_t most_inline_files = 200;

constexpr std::uint64_t smallest_zstd_archive = 4 << 20;

constexpr std::chrono::minutes longest_feeder{10};

void add_environment(calls::Submit& call, const SubmitRequest& request, const config::Profile& profile) {
    using Kind = jobfile::EnvironmentKind;
    const plan::JobPlan& plan = request.plan;
    const jobfile::Environment& environment = plan.spec.environment;
    const Kind kind = environment.kind();
    if (kind == Kind::venv) call.env_path = profile.in_home(environment.venv) + "/bin/activate";
    if (environment::is_image_on_cluster(environment.container)) call.env_path = profile.in_home(environment.container);
    if (kind == Kind::conda || !environment.tool.empty()) call.env_name = environment_name(profile, environment.name);
    call.env_project = request.project.folder;
    call.env_lookup = kind == Kind::conda && !environment.has_packages();
    call.env_key = request.recipe.key;
    call.rebuild = request.rebuild;
    call.conda = profile.conda_path();
    call.is_image = kind == Kind::container;
    call.runtime = profile.runtime_path();
    call.wants_cuda = kind != Kind::container && plan::requests_gpus(plan.options);
    // The project's own files tell uv and pixi which CUDA to install for.
    call.solves_for_cuda = call.wants_cuda && environment.tool.empty();
    call.cuda = environment::given_cuda(plan.spec, profile);
    call.assumed_cuda = environment::assumed_cuda;
    call.partitions = slurm::parse_list(plan.options.value("partition").value_or(""));
}

void add_sweep(calls::Submit& call, const SubmitRequest& request) {
    const jobfile::JobSpec& spec = request.plan.spec;
    call.cells = jobfile::format_cells(spec.sweep);
    call.allocations = static_cast<std::int64_t>(request.plan.allocations);
    if (!spec.chosen_cells.empty()) {
        for (const slurm::TaskIndex index : plan::list_allocations(spec)) call.chosen.push_back(std::to_string(index));
    }
    call.origin = request.project.lineage.first_token;
    call.earlier = request.project.lineage.earlier_token;
    call.known_runs = request.project.lineage.known_runs;
    if (spec.max_parallel > 0) call.throttle = std::to_string(spec.max_parallel / spec.pack);
    const auto limit = std::chrono::ceil<std::chrono::minutes>(std::chrono::seconds(request.record.time_limit));
    call.feeder_minutes = (limit.count() == 0 ? longest_feeder : std::min(limit, longest_feeder)).count();
    for (const char* stream : {"output", "error"}) {
        if (const auto pattern = request.plan.options.value(stream))
            call.part_options.push_back(fmt::format("--{}={}", stream, slurm::pattern_of_part(*pattern)));
    }
    call.dependency = request.plan.options.value("dependency").value_or("");
}

}  // namespace

calls::Submit make_submit_call(const Host& host, const SubmitRequest& request) {
    const config::Profile& profile = host.profile();
    const plan::JobPlan& plan = request.plan;
    calls::Submit call;
    call.token = request.token;
    call.project = project::project_key(request.project.folder);
    call.record = job::format_record(request.record);
    call.source = printf_escape(request.source);
    call.script = plan::render_script(plan, profile);
    call.helpers = job_helpers(host, plan);
    call.secrets = request.secrets;
    call.after = request.predecessors;
    call.after_cells = request.predecessor_cells;
    call.needed_cells = request.needed_cells;
    call.limits = request.limits_hash;
    call.held = plan.options.has("hold");
    call.stage_only = request.stage_only;
    call.is_in_pipeline = !request.record.key.empty();
    add_sweep(call, request);

    call.folders = {profile.log_folder()};
    for (const std::string& path : plan::log_paths(plan)) {
        if (path != "/dev/null") call.folders.push_back(fs::path(path).parent_path());
    }
    // On a login node, the job would otherwise inherit the secrets from the user's own shell.
    call.unset = plan.options.overriding_variables();
    for (const jobfile::Variable& variable : plan.spec.variables) {
        if (!variable.value) call.unset.push_back(variable.name);
    }
    for (const jobfile::Dataset& dataset : plan.spec.datasets) call.dataset_names.push_back(dataset.name);
    call.dataset_paths = request.dataset_paths;

    if (const auto& frozen = request.project.frozen) {
        call.snapshot = frozen->snapshot;
        call.empty_folders = frozen->empty_folders;
        call.touched = frozen->touched;
    }
    if (request.project.is_settled()) {
        call.env_path = request.project.frozen->environment;
    } else {
        add_environment(call, request, profile);
    }
    return call;
}

std::function<void(const Sink&)> add_snapshot(calls::Submit& call, SnapshotUpload& upload, const Events& events,
                                              bool has_zstd) {
    const Amount unsent = upload.unsent();
    call.snapshot = upload.kept_steps();
    call.empty_folders = upload.scan().empty_folders;
    call.touched = upload.touched_files();
    if (unsent.files == 0) return nullptr;

    if (unsent.bytes <= largest_inline_archive && unsent.files <= most_inline_files) {
        std::string bytes;
        call.archive_name = upload.write_archive(append_to(bytes), events, snapshot::Compression::gzip);
        call.archive_bytes = printf_escape(bytes);
        call.snapshot.push_back(call.archive_name);
        return nullptr;
    }
    // zstd needs a quarter less of the wire. The login node turns it into gzip, since other nodes may lack it.
    const bool with_zstd = has_zstd && unsent.bytes > smallest_zstd_archive;
    call.streamed_as = with_zstd ? "zstd" : "gzip";
    return [&upload, &events, with_zstd](const Sink& sink) {
        sink(upload.write_archive(sink, events, with_zstd ? snapshot::Compression::zstd : snapshot::Compression::gzip));
    };
}

void send_archive(Host& host, const fs::path& file, const std::string& name) {
    const auto payload = [&](const Sink& sink) {
        const Fd archive(open(file.c_str(), O_RDONLY | O_CLOEXEC));
        if (!archive) throw_errno("cannot read " + file.string());
        std::uint64_t done = 0;
        read_all(archive.get(), file, [&](std::string_view bytes) {
            sink(bytes);
            host.events().progress("Sending", done += bytes.size(), fs::file_size(file));
        });
    };
    host.query(calls::StoreArchive{.name = name, .size = static_cast<std::int64_t>(fs::file_size(file))},
               {.payload = payload, .span = transport::Span::long_running});
}

void add_call_archive(calls::Submit& call, Host& host, const SubmitRequest& request) {
    const project::Project& project = request.project;
    if (!request.plan.spec.call) return;
    if (project.call_archive.empty()) {
        call.call_path = "runs/" + project.frozen.value().token + "/call.zip";
    } else if (fs::file_size(project.call_archive) <= largest_inline_archive) {
        call.call_bytes = printf_escape(read_file(project.call_archive).value_or(""));
    } else {
        send_archive(host, project.call_archive, request.plan.spec.call->hash);
        call.call_path = "packs/" + request.plan.spec.call->hash + ".tar.gz";
    }
}

std::string job_helpers(const Host& host, const plan::JobPlan& plan) {
    const jobfile::JobSpec& spec = plan.spec;
    std::string text(host.text_of(calls::job_main));
    const auto add_if = [&](bool is_needed, const calls::Bundle& part) {
        if (is_needed) text += host.text_of(part);
    };
    add_if(!spec.needs.empty() || !spec.after.empty() || !spec.after_any.empty() || spec.shares_workdir,
           calls::job_predecessors);
    add_if(plan.allocation != plan::Allocation::for_entrypoint, calls::job_interactive);
    add_if(plan.allocations > 0, calls::job_sweep);
    add_if(plan.launcher != jobfile::Launcher::none, calls::job_launcher);
    add_if(plan.relayed_signal && !spec.resume, calls::job_signal_option);
    add_if(spec.resume.has_value(), calls::job_resume);
    const bool uses_hub = std::ranges::any_of(spec.datasets, jobfile::is_hub_address, &jobfile::Dataset::url);
    add_if(!spec.datasets.empty(), uses_hub ? calls::job_hub : calls::job_datasets);
    add_if(spec.environment.kind() == jobfile::EnvironmentKind::container, calls::job_container);
    add_if(!spec.environment.tool.empty(), calls::job_tools);
    add_if(!spec.environment.git_description.empty(), calls::job_git_version);
    add_if(!spec.environment.project_installs.empty(), calls::job_project_install);
    return text;
}

}  // namespace jsub::backend
