import fcntl
import os
import pty
import select
import signal
import struct
import termios

import pyte

from .support import until


class Terminal:
    """jsub on a terminal of 80 columns."""

    def __init__(self, lab, arguments, options):
        self.fd, far = pty.openpty()
        self.resize(80)
        self.child = lab.start(*arguments, stdin=far, stdout=far, stderr=far, **options,
                               preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(far)
        self.seen = b""

    def resize(self, columns):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))

    def read(self):
        try:
            while select.select([self.fd], [], [], 0)[0] and (piece := os.read(self.fd, 65536)):
                self.seen += piece
        except OSError:
            pass
        return self.seen.decode(errors="replace")

    def screen(self):
        """The rows as a terminal would show them now."""
        screen = pyte.Screen(80, 24)
        pyte.Stream(screen).feed(self.read())
        return [row.rstrip() for row in screen.display]

    def expect(self, text):
        until(lambda: self.child.poll() is not None or text in self.read(), f"'{text}' on the terminal")
        assert text in self.read()

    def type(self, text):
        os.write(self.fd, text.encode())

    def finish(self, status=0):
        until(lambda: (self.read(), self.child.poll())[1] is not None, "the command's end")
        screen = self.read()
        os.close(self.fd)
        assert (130 if self.child.returncode == -signal.SIGINT else self.child.returncode) == status, screen
        return screen
