#!/bin/bash
# Starts train.py four times, each outside this session. With `open`, it then stays.

export SCATTERED=$HOME SHELL=/bin/bash
{
  setsid -f python3 train.py SIGTERM
  tmux -S socket new-session -d 'python3 train.py SIGTERM'
  tmux -S socket new-session -d 'bash train.sh'
  setsid -f python3 editor.py python3 train.py SIGTERM
} </dev/null &>/dev/null
[[ $1 != open ]] || sleep 600
