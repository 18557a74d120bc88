"""A network between two loopback ports, which can be slow, be cut, or fall silent."""

import contextlib
import queue
import socket
import threading
import time


class Relay:
    def __init__(self, target, round_trip=0.0, bits_per_second=1e12, listener=None):
        self.target, self.round_trip, self.bytes_per_second = int(target), round_trip, bits_per_second / 8
        self.listener = listener or socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.connections = 0
        # A connection is cut once this many more bytes have passed, up or down.
        self.allowance = {"up": None, "down": None}
        self.sockets, self.silent = [], set()
        threading.Thread(target=self.accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.cut()

    def cut(self):
        for end in list(self.sockets):
            self.sockets.remove(end)
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def stall(self):
        """The open connections pass nothing from now on. New ones work."""
        self.silent.update(self.sockets)

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                self.connections += 1
                server = socket.create_connection(("127.0.0.1", self.target))
                self.sockets += [client, server]
                for source, sink, direction in [(client, server, "up"), (server, client, "down")]:
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    line = queue.Queue(64)
                    threading.Thread(target=self.take, args=(source, line), daemon=True).start()
                    threading.Thread(target=self.deliver, args=(line, sink, direction), daemon=True).start()

    def take(self, source, line):
        # TCP's own handshake takes a round trip.
        free_at = time.monotonic() + self.round_trip
        with contextlib.suppress(OSError):
            while piece := source.recv(65536):
                free_at = max(free_at, time.monotonic()) + len(piece) / self.bytes_per_second
                line.put((free_at + self.round_trip / 2, piece))
        line.put(None)

    def deliver(self, line, sink, direction):
        for due, piece in iter(line.get, None):
            time.sleep(max(0, due - time.monotonic()))
            # It is counted before it is sent, since a test may change the allowance as soon as it has arrived.
            if (allowed := self.allowance[direction]) is not None:
                self.allowance[direction] = allowed - len(piece) if allowed >= len(piece) else None
            with contextlib.suppress(OSError, ValueError):
                if sink not in self.silent:
                    sink.sendall(piece[:allowed])
                if allowed is not None and allowed < len(piece):
                    self.cut()
        with contextlib.suppress(OSError):
            if sink not in self.silent:
                sink.shutdown(socket.SHUT_WR)
