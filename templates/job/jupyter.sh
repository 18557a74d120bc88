# shellcheck shell=sh
# The entrypoint of `jsub jupyter`. The token reaches the server through private files, and overrides the user's own.
if ! command -v jupyter-lab >/dev/null; then
  echo 'jupyter-lab: command not found' >&2
  exit 127
fi
export JUPYTER_RUNTIME_DIR="$JSUB_RUN/jupyter"
export JUPYTER_CONFIG_PATH="$JUPYTER_RUNTIME_DIR${JUPYTER_CONFIG_PATH:+:$JUPYTER_CONFIG_PATH}"
export PYTHONPATH="$JSUB_WORKDIR${PYTHONPATH:+:$PYTHONPATH}"
token=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
(
  umask 077 &&
    mkdir -p "$JUPYTER_RUNTIME_DIR" &&
    rm -f "$JUPYTER_RUNTIME_DIR"/jpserver-* &&
    printf '{"IdentityProvider": {"token": "%s"}}' "$token" >"$JUPYTER_RUNTIME_DIR/jupyter_server_config.json"
) || exit
JUPYTER_TOKEN=$token exec jupyter-lab --no-browser --allow-root --ip=127.0.0.1 --port=$((14000 + SLURM_JOB_ID % 5000)) \
  --ServerApp.port_retries=50 --ServerApp.root_dir="$JSUB_USERDIR"
