# shellcheck shell=bash
# The helpers that every job has. Those in optional/ are sent only to the jobs that use them.
# Requires: job/supervise job/record job/logs job/unpack job/environment job/items job/launch job/login
# Requires: job/processes job/forwarding job/sampler lib/waiting backend/job

# The job's script sets those of these that it needs.
jsub_version_variables=() jsub_cell_variables=() jsub_continued_run=''
jsub_arguments=() jsub_pack=1 jsub_cells=0 jsub_chosen='' jsub_times=0 jsub_grace=0 jsub_open_mode=append
