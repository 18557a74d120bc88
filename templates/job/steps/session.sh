# shellcheck shell=bash
# The part of `jsub run` that runs on the job's node. It takes what it can from the job's own helpers, since a much
# longer request costs another round trip.

# A new step has neither the job's variables nor its folder, so it takes both from the first task, process $1.
jsub_adopt_task() {
  local jsub_entry jsub_name jsub_entries=() jsub_own='TERM|DISPLAY|XAUTHORITY|CUDA_VISIBLE_DEVICES|SSH_AUTH_SOCK'
  while IFS= read -r -d '' jsub_entry; do jsub_entries+=("$jsub_entry"); done <"/proc/$1/environ"
  [[ " ${jsub_entries[*]} " == *" JSUB_RUN=$2 "* ]] && cd -P "/proc/$1/cwd" || return
  for jsub_name in $(compgen -e); do
    [[ $jsub_name == @($jsub_own|PWD) ]] || unset -v "$jsub_name" 2>/dev/null
  done
  for jsub_entry in "${jsub_entries[@]}"; do
    jsub_name=${jsub_entry%%=*}
    case $jsub_name in
      BASH_FUNC_*)
        jsub_name=${jsub_name#BASH_FUNC_}
        eval "${jsub_name%??} ${jsub_entry#*=}" && export -f "${jsub_name%??}"
        ;;
      PWD | PMI* | JSUB_SIGNAL* | JSUB_RELAY* | JSUB_COMMAND* | JSUB_ARGUMENT* | JSUB_BUFFERED | *[!A-Za-z0-9_]*) ;;
      *) [[ $jsub_name == @($jsub_own) && -n ${!jsub_name} ]] || export "${jsub_entry?}" ;;
    esac 2>/dev/null
  done
}

# jsub_join_job PID RUN OWNED: makes this shell like that of the job's first task.
jsub_join_job() {
  local jsub_folder jsub_commit jsub_dirty
  if ! jsub_adopt_task "$1" "$2" 2>/dev/null; then
    echo "jsub: the job's first task has ended" >&2
    exit 1
  fi
  [[ -z $3 ]] || echo $$ >"$JSUB_RUN/entered"
  # The login node has written in these folders, and NFS looks at a folder afresh only when it is opened.
  if : <"$JSUB_RUN" && [[ -e $JSUB_RUN/synced ]]; then
    while IFS= read -r -d '' jsub_folder; do : <"$JSUB_WORKDIR/$jsub_folder"; done <"$JSUB_RUN/synced" 2>/dev/null
  fi
  if IFS=, read -r jsub_commit jsub_dirty 2>/dev/null <"$JSUB_RUN/origin"; then
    export JSUB_COMMIT=$jsub_commit JSUB_DIRTY=${jsub_dirty:-0}
  fi
  # shellcheck source=/dev/null
  source "$JSUB_RUN/helpers.sh" || exit
  ! declare -F jsub_end_daemons_with >/dev/null || jsub_end_daemons_with "$1"
  # This shell then waits for a container or an srun, in which a program may be saving.
  trap 'exit 143' TERM
  trap : USR1 USR2
  export SLURM_OVERLAP=1
  # With this, an srun asks for memory that the job's own steps may hold.
  [[ -n $3 ]] || unset SLURM_MEM_PER_CPU
}

# Runs the shell line $1 in the job's container, if it has one. An empty line is a shell.
jsub_run_line() {
  # The user's own start-up file might activate another environment.
  # shellcheck disable=SC2016
  local jsub_shell='export PS1="[job $SLURM_JOB_ID] \w \$ "; command -v bash >/dev/null && exec bash --norc; exec sh'
  if [[ -n $JSUB_CONTAINER ]]; then
    jsub_run_in_container "${1:-$jsub_shell}"
  else
    jsub_run_items "${1:-$jsub_shell}"
  fi
}

# Runs the command $1 as a prompt would, so that Ctrl-C reaches it even if it makes a process group of its own, as
# `timeout` does. After Ctrl-Z it continues. Any sh can run this.
jsub_in_foreground() {
  # Before 4.4, Ctrl-Z would make bash leave the caller's loop, and with it this function.
  case $BASH_VERSION in 4.[0-3]*) ;; *) set -m ;; esac
  jsub_after_term=0
  trap jsub_after_term=143 TERM
  eval "$1"
  jsub_continue_job $?
}

# jsub_continue_job STATUS: 147 to 150 may mean that it has only stopped. Whoever sent a STOP must send the CONT.
jsub_continue_job() {
  [ "$1" -ge 147 ] && [ "$1" -le 150 ] && kill -0 %1 2>/dev/null || exit $(($1 ? $1 : jsub_after_term))
  if [ "$1" = 147 ] && [ -n "$BASH_VERSION" ]; then
    # This starts no process, after which bash would forget the status of a job that has ended.
    jsub_pid=$(jobs -p %1)
    while read -r jsub_stat 2>/dev/null <"/proc/$jsub_pid/stat" && [ "${jsub_stat#*) T }" != "$jsub_stat" ]; do
      jsub_pause 0.1
    done
  fi
  if kill -0 "${jsub_pid:-%1}" 2>/dev/null; then fg %1 >/dev/null; else wait %1; fi
  jsub_continue_job $?
}

jsub_quote() {
  local quote="'\\''"
  printf "'%s'" "${1//\'/"$quote"}"
}

jsub_run_program() {
  if [[ -t 0 && -t 2 ]]; then
    jsub_run_line "$(declare -f jsub_in_foreground jsub_continue_job); jsub_in_foreground $(jsub_quote "$1")"
  else
    # At Ctrl-C, an image's sh would otherwise end at once, and its container with it.
    jsub_run_line "trap : INT; $1; exit"
  fi
}

# jsub_run_session PID RUN OWNED LAUNCHER: runs session_command, or a shell if that is empty.
jsub_run_session() {
  set -- "$@" "${session_command-}" "${session_name:?}"
  jsub_join_job "$1" "$2" "$3"
  # An engine's container does not descend from this step, so Ctrl-C finds it by the same variable.
  [[ -z $JSUB_ENGINE ]] || JSUB_CONTAINER+="--env session_name=$6 "
  if [[ -z $5 ]]; then
    jsub_run_line
  elif [[ $4 != none ]] && ((SLURM_NTASKS > 1 || SLURM_JOB_NUM_NODES > 1)); then
    jsub_launch_beside "$4" "trap : INT; $5; exit"
  else
    jsub_run_program "$5"
  fi
}

# Prints a script that has this step's functions, and runs its arguments.
jsub_print_step_script() {
  printf '%s\n"$@"' "${BASH_EXECUTION_STRING%$'\n'*}"
}

# jsub_run_step RUN COMMAND...: passes this step's signals on to the command.
jsub_run_step() {
  trap : TERM USR1 USR2
  # shellcheck source=/dev/null
  source "$1/helpers.sh" || exit
  # A job keeps the helpers of the release that queued it.
  if declare -F jsub_forward_to >/dev/null; then jsub_forward_to '' "${@:2}"; else ("${@:2}"); fi
}

# jsub_in_new_shell FUNCTION PID RUN ARGUMENT...: a subshell would not give the terminal to a program.
jsub_in_new_shell() {
  local jsub_child
  trap : INT QUIT
  trap 'kill -HUP "$jsub_child"' HUP
  jsub_run_step "$3" exec /bin/bash --norc -c "jsub_step=$$; $(jsub_print_step_script)" jsub "$@"
}

# Without exec, bash would keep a copy of the step's output, by which a daemon would hold the step open.
jsub_into_pipe() {
  exec >&"$to" {to}>&- {from}<&-
  "$@"
}

# jsub_through_pipe FUNCTION PID RUN ARGUMENT...
# Slurm passes output on at once only from a terminal, which the command must not see.
jsub_through_pipe() {
  local both from to copier status jsub_child
  exec {both}<> <(:)
  exec {to}>"/dev/fd/$both" {from}<"/dev/fd/$both" {both}>&-
  (trap '' HUP INT TERM USR1 USR2 && exec cat) <&"$from" {to}>&- 2>/dev/null &
  copier=$!
  trap : HUP INT
  jsub_run_step "$3" jsub_into_pipe "$@"
  status=$?
  exec {to}>&-
  # A process that it has left behind may hold the pipe open. So cat's read starts anew, and fails once that is empty.
  dd iflag=nonblock count=0 <&"$from" 2>/dev/null
  kill -STOP "$copier" 2>/dev/null && kill -CONT "$copier"
  while kill -0 "$copier" 2>/dev/null; do wait "$copier"; done
  return "$status"
}
