"""A real Redis on loopback, and a relay that misbehaves in front of one."""

import contextlib
import socket
import subprocess
import threading

from harness import need_program, wait_until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Redis:
    def __init__(self, folder, *options):
        self.port, self.socket = free_port(), folder / "redis.sock"
        self.url = f"redis://127.0.0.1:{self.port}"
        command = [need_program("redis-server", "valkey-server"), "--bind", "127.0.0.1"]
        command += ["--port", str(self.port), "--unixsocket", self.socket, "--save", ""]
        self.socket.unlink(missing_ok=True)
        self.process = subprocess.Popen([*command, *options], cwd=folder, stdout=subprocess.DEVNULL)
        wait_until(lambda: self.socket.exists() or self.process.poll() is not None)
        assert self.process.poll() is None
        self.client = socket.socket(socket.AF_UNIX)
        wait_until(lambda: self.client.connect_ex(str(self.socket)) == 0)
        self.stream = self.client.makefile("rwb")

    def __call__(self, *words):
        words = [word if isinstance(word, bytes) else str(word).encode() for word in words]
        self.stream.write(b"*%d\r\n" % len(words))
        self.stream.writelines(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)
        self.stream.flush()
        return self.reply()

    def reply(self):
        line = self.stream.readline().rstrip()
        kind, rest = line[:1], line[1:]
        assert kind != b"-", rest
        if kind == b"*":
            return [self.reply() for _ in range(int(rest))]
        if kind == b"$":
            return None if rest == b"-1" else self.stream.read(int(rest) + 2)[:-2]
        return int(rest) if kind == b":" else rest

    def entries(self):
        return [key for key in self("KEYS", "hawk:v1:e*") if not key.endswith(b":lease")]

    def leases(self):
        return self("KEYS", "*:lease")

    def connections(self):
        return int(self("INFO", "stats").partition(b"total_connections_received:")[2].split()[0])

    def stop(self):
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(OSError):
            self.stream.close()
        self.client.close()


class SickServer:
    """Calls `answer` with each connection once something has been asked on it."""

    def __init__(self, answer):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self.listener.getsockname()[1]}"
        self.connections = []
        threading.Thread(target=self.serve, args=(answer,), daemon=True).start()

    def serve(self, answer):
        with contextlib.suppress(OSError):
            while True:
                self.connections.append(self.listener.accept()[0])
                with contextlib.suppress(OSError):
                    self.connections[-1].recv(65536)
                    answer(self.connections[-1])

    def stop(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        for each in [self.listener, *self.connections]:
            each.close()
