# shellcheck shell=bash
# The part of `jsub ssh` that runs on the job's node: an sshd of the user's own, on the step's streams.
# Requires: job/signals job/steps/session

# Sets `program` to the first of these that exists.
jsub_find_program() {
  for program; do [[ -x $program ]] && return; done
  echo "jsub: this node has no ${program##*/}, which is part of OpenSSH's server" >&2
  exit 1
}

# jsub_print_sshd_config FOLDER SFTP_FOLDER
jsub_print_sshd_config() {
  printf '%s\n' "HostKey $1/host_key" "AuthorizedKeysFile $1/authorized_keys" "ForceCommand exec /bin/bash $1/session" \
    'AuthenticationMethods publickey' 'PasswordAuthentication no' 'StrictModes no' 'PermitUserEnvironment yes' \
    'PermitUserRC no' 'AllowTcpForwarding local' 'MaxSessions 100' 'ClientAliveInterval 30' 'UseDNS no' \
    'LogLevel FATAL' "Subsystem sftp jsub-sftp $2"
}

# Adds to `sessions` the processes that the sshd $1 has started for its client.
jsub_find_sessions() {
  local pid name
  for pid in ${jsub_children[$1]}; do
    read -r name <"/proc/$pid/comm" || continue
    if [[ $name == sshd* ]]; then jsub_find_sessions "$pid"; else sessions+=("$pid"); fi
  done
}

# They get their TERM by their tag.
jsub_note_ending_sessions() {
  local jsub_children=()
  has_term='' is_ending=yes sessions=()
  jsub_list_processes
  jsub_find_sessions "$1"
} 2>/dev/null

# jsub_start_sshd PROGRAM INPUT OUTPUT: prints its process group, and keeps that stream open for as long as it runs.
# It would die of the TERM at the job's end, and take the terminal and pipes of a program that is saving. So it is a
# daemon with no tag, which the signal does not reach.
jsub_start_sshd() {
  set -m
  ulimit -S -x hard
  {
    trap : HUP TERM
    env -i "$1" -i -e -f config <&"$2" >&"$3"
    jsub_remove_ssh_folder
  } &
  echo $!
}

# Runs the sshd $1 until its connection ends or, after a TERM, its sessions do.
jsub_run_sshd() {
  local input output running sshd has_term='' is_ending='' sessions=()
  exec {input}<&0 {output}>&1
  exec {running}< <(jsub_start_sshd "$1" "$input" "$output")
  read -r -u "$running" sshd || exit
  # read's time limit would break a longer trap off.
  trap has_term=yes TERM
  while read -r -t 0.5 -u "$running" || (($? > 128)); do
    [[ -z $has_term ]] || jsub_note_ending_sessions "$sshd"
    if [[ -n $is_ending ]] && ! kill -0 "${sessions[@]}" 2>/dev/null; then
      # The last output and the status must still get through.
      read -r -t 1 -u "$running"
      (($? <= 128)) || kill -- "-$sshd"
    fi
  done
}

jsub_remove_ssh_folder() {
  cd / && rm -rf -- "$jsub_ssh_folder"
}

# jsub_serve_ssh PID RUN: lets in ssh_user_key alone, and identifies itself with ssh_host_key.
# sftp_folder is `work` or `home`.
jsub_serve_ssh() {
  # That path needs none of sshd's quoting.
  local program here=/proc/$BASHPID/cwd
  set -- "$1" "$2" "${ssh_host_key:?}" "${ssh_user_key:?}" "${sftp_folder:?}"
  jsub_join_job "$1" "$2"
  jsub_find_program "$(type -P sshd)" /sbin/sshd /usr/sbin/sshd
  # As root, it insists on this folder.
  ((EUID != 0)) || mkdir -p /run/sshd
  jsub_ssh_folder=$(mktemp -d "$2/ssh.XXXXXX") && cd -- "$jsub_ssh_folder" || exit
  trap jsub_remove_ssh_folder EXIT
  trap exit HUP
  (umask 077 && printf %s "$3" >host_key) || exit
  # sshd starts a session with the user's shell. In this home it finds no start-up file that could print text.
  printf 'environment="HOME=%s" %s\n' "$here" "$4" >authorized_keys
  jsub_print_sshd_config "$here" "$5" >config
  {
    echo "ulimit -S -x $(ulimit -x)"
    [[ -z $CUDA_VISIBLE_DEVICES ]] || printf 'export CUDA_VISIBLE_DEVICES=%q\n' "$CUDA_VISIBLE_DEVICES"
    printf '%q ' exec /bin/bash --norc -c "$(jsub_print_step_script)" jsub \
      jsub_in_new_shell jsub_run_ssh_session "$1" "$2"
  } >session
  jsub_run_sshd "$program"
}

# Hangs up on the session that process $1 leads, once its sshd has gone. With no terminal, nothing else would.
jsub_hang_up_with_sshd() {
  local sshd
  read -r _ _ _ sshd _ <"/proc/$1/stat"
  while kill -0 "$sshd" && kill -0 "$1"; do jsub_pause 0.2; done
  kill -0 "$1" || return 0
  trap '' HUP
  # shellcheck disable=SC2046
  kill -HUP $(printf '%s\0' /proc/[0-9]*/stat | xargs -0 grep -lE "\) . [0-9]+ [0-9]+ $1 " | cut -d/ -f3)
}

# jsub_run_ssh_session PID RUN: runs what the client has asked for.
jsub_run_ssh_session() {
  local program
  set -- "$1" "$2" "$SSH_ORIGINAL_COMMAND"
  jsub_join_job "$1" "$2"
  # The command of `jsub ssh` must not outlive a Ctrl-C. Other clients, such as editors, expect theirs to.
  if [[ $3 == 'jsub-command '* ]]; then
    set -- "$1" "$2" "${3#* }"
    [[ -t 0 ]] || (jsub_hang_up_with_sshd "$jsub_step" </dev/null &>/dev/null &)
  fi
  case $3 in
    '') jsub_run_line ;;
    jsub-sftp*)
      jsub_find_program {"$CONDA_PREFIX",/usr}/{lib,libexec}{/openssh,/ssh,}/sftp-server
      [[ $3 != *home* ]] || cd || exit
      exec env -u LD_LIBRARY_PATH "$program"
      ;;
    # The work folder has the same path outside a container, whose image may lack these.
    'rsync --server '* | 'scp '*) exec bash --norc -c "$3" ;;
    *) jsub_run_program "\"\${BASH:-sh}\" \${BASH:+--norc} -c $(jsub_quote "$3")" ;;
  esac
}
