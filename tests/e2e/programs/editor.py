"""Stands in for an editor's server: types its arguments at a prompt on a terminal of its own, and ends at TERM."""

import os
import pty
import signal
import sys

pid, terminal = pty.fork()
if pid == 0:
    os.execvp("bash", ["bash", "--norc", "-i"])
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
os.write(terminal, " ".join(sys.argv[1:]).encode() + b"\n")
while True:
    os.read(terminal, 4096)
