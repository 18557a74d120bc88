# shellcheck shell=bash
# For a job whose tasks are started by srun.
# Requires: backend/job_output
