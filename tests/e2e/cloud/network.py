"""A network namespace that has only loopback, so that nothing in it can reach Google or a metadata address."""

import fcntl
import os
import socket
import struct
import subprocess
import sys

SET_INTERFACE_FLAGS, UP = 0x8914, 1


class Network:
    def __init__(self):
        self.channel, theirs = socket.socketpair()
        as_root = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
        self.holder = subprocess.Popen(["unshare", "--net", *as_root, sys.executable, "-I", __file__], stdin=theirs)
        theirs.close()
        # What a command is to start with, to run in there.
        self.enter = ["nsenter", f"--target={self.holder.pid}", "--net",
                      *(["--user", "--preserve-credentials"] if as_root else [])]

    def listen(self, port=0):
        """A socket in there, which this process can serve. It has all of the loopback's addresses."""
        self.channel.send(str(port).encode())
        _, (descriptor,), *_ = socket.recv_fds(self.channel, 1, 1)
        os.set_inheritable(descriptor, False)
        return socket.socket(fileno=descriptor)

    def close(self):
        self.channel.close()
        self.holder.wait()


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    fcntl.ioctl(socket.socket(), SET_INTERFACE_FLAGS, struct.pack("16sH14x", b"lo", UP))
    channel = socket.socket(fileno=0)
    while port := channel.recv(16):
        with socket.create_server(("", int(port)), backlog=256) as listener:
            socket.send_fds(channel, [b"."], [listener.fileno()])
