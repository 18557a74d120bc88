"""Ways in which real sites differ. JSUB_TEST_QUIRKS=tcsh,slurm-at-login gives every test such a site."""

import shutil
from pathlib import Path

NOISE = 'printf "\\033[1mWelcome\\033[0m\\n4000\\nquota: 93%%"'
START_UP_FILES = {
    "bash": {".bashrc": f"{NOISE}; read -r -t 1 answer"},
    "tcsh": {".tcshrc": f"{NOISE}\nset answer = $<\n"},
    "fish": {".config/fish/config.fish": f"{NOISE}; echo warning >&2"},
    "zsh": {".zshenv": f"{NOISE}; read -r -t 1 answer"},
}
SLURM_COMMANDS = {"sbatch", "squeue", "sacct", "scancel", "scontrol", "sinfo", "srun"}


def without_slurm(cluster):
    """A folder that has all of /usr/bin but Slurm."""
    folder = cluster.folder / "without-slurm"
    if not folder.exists():
        folder.mkdir()
        for program in Path("/usr/bin").iterdir():
            if program.name not in SLURM_COMMANDS:
                (folder / program.name).symlink_to(program)
    return folder


def apply_quirks(lab, names):
    for name in filter(None, names.split(",")):
        if name == "slurm-at-login":
            lab.remote_write({".login_path": f"{without_slurm(lab.cluster)}\n"})
        elif name == "one-session":
            lab.add_ssh_options("User one-session")
            lab.allows_several_sessions = False
        else:
            profile = {".profile": f"{NOISE}; {NOISE} >&2; read -r answer"}
            lab.remote_write(START_UP_FILES[name] | profile | {".login_shell": f"{shutil.which(name)}\n"})


def allow_logins(lab):
    """The test cluster's account has no shell, so an sshd in a job must learn of it as the cluster's own does."""
    if hasattr(lab, "cluster"):
        lab.wrap("sshd", f"LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD={lab.cluster.folder}/passwd "
                         'NSS_WRAPPER_GROUP=/etc/group exec /usr/sbin/sshd "$@"')
    return lab
