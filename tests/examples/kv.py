"""The key-value server, with good clients and bad ones. Sections are those of RFC 9112."""

import contextlib
import random
import re
import socket
import struct
import subprocess
import time
import unittest
from collections.abc import Iterator

GET, PUT = b"GET /k HTTP/1.1\r\nHost: x\r\n", b"PUT /k HTTP/1.1\r\nHost: x\r\n"
CHUNKED = PUT + b"Transfer-Encoding: chunked\r\n\r\n"


def read_all(peer: socket.socket) -> bytes:
    return b"".join(iter(lambda: peer.recv(1 << 16), b""))


def statuses(answer: bytes) -> list[int]:
    return [int(status) for status in re.findall(rb"HTTP/1\.1 (\d+)", answer)]


class Server(unittest.TestCase):
    @contextlib.contextmanager
    def serving(self, *flags: str, descriptors: int = 1024) -> Iterator[None]:
        """Afterwards it must still answer, stop when asked though a client lingers, and have leaked nothing."""
        command = ["prlimit", f"--nofile={descriptors}", "./kv", "--port=0", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
            assert server.stdout
            try:
                self.port = int(server.stdout.readline().split(":")[1])
                yield
                with self.connect():
                    self.assertTrue(self.exchange(GET + b"\r\n").startswith(b"HTTP/1.1 "))
                    server.terminate()
                    self.assertIn(" 0 leaked, 0 violations", server.communicate(timeout=60)[1])
                self.assertEqual(server.returncode, 0)
            finally:
                server.kill()

    def connect(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def exchange(self, request: bytes) -> bytes:
        with self.connect() as peer:
            peer.sendall(request)
            peer.shutdown(socket.SHUT_WR)
            return read_all(peer)

    def curl(self, key: str, *flags: str, body: bytes = b"") -> bytes:
        command = ["curl", "-q", "-sS", "--noproxy", "*", "-w", " %{http_code}", *flags, f"127.0.0.1:{self.port}/{key}"]
        return subprocess.run(command, input=body, stdout=subprocess.PIPE, check=True).stdout

    def test_with_curl_and_wrk(self) -> None:
        with self.serving("--capacity=1"):
            value = random.randbytes(700_000)
            self.assertEqual(self.curl("a%20b", "-T", "-", body=value), b" 201")
            self.assertEqual(self.curl("a%20%62?query"), value + b" 200")
            self.assertEqual(self.curl("more", "-T", "-", body=value), b" 507")
            self.assertEqual(self.curl("a%20b", "-X", "PUT", "-d", "fig"), b" 204")
            self.assertRegex(self.curl("a%20b", "-I"), rb"(?s)Date: \w+, .* GMT.*Content-Length: 3\r\n\r\n 200$")
            report = subprocess.check_output(["wrk", "-t1", "-c20", "-d1", f"http://127.0.0.1:{self.port}/a%20b"])
            self.assertNotRegex(report, rb"Non-2xx|(connect|read|write) [1-9]")
            self.assertEqual([self.curl("a%20b", "-X", "DELETE") for _ in range(2)], [b" 204", b" 404"])
            self.assertEqual(self.curl("more", "-T", "-", body=value), b" 201")

    def test_framing(self) -> None:
        with self.serving("--largest=100"):
            for request, wanted in [
                (b"\r\n" + PUT + b"content-LENGTH:\t1 \r\n\r\na" + GET + b"\r\n", [201, 200]),  # 2.2, 9.3.2
                (GET + b"Connection: x, Close\r\n\r\n" + GET + b"\r\n", [200]),  # 9.6
                (b"GET /k HTTP/1.0\r\n\r\n" * 2, [200]),  # 9.3
                (b"GET http://x/k HTTP/1.1\r\nHost: y\r\n\r\n", [200]),  # 3.2.2
                (PUT + b"Expect: 100-continue\r\nContent-Length: 0\r\n\r\n", [100, 204]),
                (b"POST /k HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\nab" + GET + b"\r\n", [405, 200]),
                (PUT + b"Content-Length: 9\r\n\r\nshort", []),  # 8
                (b"GET /k HTTP/1.1\r\n\r\n", [400]),  # 3.2
                (GET + b"Host: y\r\n\r\n", [400]),
                (b"GET  /k HTTP/1.1\r\nHost: x\r\n\r\n", [400]),
                (b"GET /%zz HTTP/1.1\r\nHost: x\r\n\r\n", [400]),
                (b"GET /k HTTP/2.0\r\n\r\n", [505]),
                (GET + b"Name : value\r\n\r\n", [400]),  # 5.1
                (GET + b"Name: one\r\n two\r\n\r\n", [400]),  # 5.2
                (GET + b"Name: one\rtwo\r\n\r\n", [400]),  # 2.2
                (GET + b"Name: one\n\r\n", [400]),
                (
                    PUT + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n" + GET + b"\r\n",
                    [400],
                ),  # 6.1
                (b"PUT /k HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", [400]),
                (PUT + b"Transfer-Encoding: gzip, chunked\r\n\r\n", [501]),
                (PUT + b"Transfer-Encoding: chunked, gzip\r\n\r\n", [400]),  # 6.3
                (PUT + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", [400]),
                (PUT + b"Content-Length: +1\r\n\r\na", [400]),
                (PUT + b"Content-Length: " + b"9" * 30 + b"\r\n\r\n", [413]),
                (PUT + b"Content-Length: 101\r\n\r\n" + b"a" * 101, [413]),
                (CHUNKED + b"f" * 30 + b"\r\n", [413]),  # 7.1
                (CHUNKED + b"1\r\na\r\n" * 101, [413]),
                (CHUNKED + b"1\r\nab\r\n0\r\n\r\n", [400]),
                (CHUNKED + b"-1\r\n", [400]),
                (b"GET /" + b"a" * 20_000, [414]),
                (GET + b"Name: value\r\n" * 2000, [431]),
            ]:
                self.assertEqual(statuses(self.exchange(request)), wanted, request[:99])
            chunks = CHUNKED + b"2;name=value\r\nab\r\nA\r\n0123456789\r\n0\r\nTrailer: x\r\n\r\n"
            self.assertRegex(self.exchange(chunks + GET + b"\r\n"), rb"Content-Length: 12\r\n\r\nab0123456789$")

    def test_garbage_and_vanishing_clients(self) -> None:
        generator = random.Random(1)
        with self.serving():
            self.exchange(PUT + b"Content-Length: 1000000\r\n\r\n" + bytes(1_000_000))
            for _ in range(200):
                request = bytearray(CHUNKED.replace(b"/k", b"/%41") + b"3;x\r\nabc\r\n0\r\n\r\n" + GET + b"\r\n")
                for _ in range(generator.randrange(3)):
                    request[generator.randrange(len(request))] = generator.randrange(256)
                with self.connect() as peer:
                    peer.sendall(request[: generator.randrange(2 * len(request))])
                    if generator.random() < 0.5:
                        peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.assertEqual(statuses(self.exchange(generator.randbytes(10_000))), [400])

    def test_slow_clients_give_up_their_places(self) -> None:
        with self.serving("--timeout=1500", "--connections=2"):
            with self.connect() as idle, self.connect() as stalled:
                stalled.sendall(GET)
                self.assertEqual(read_all(idle), b"")
                self.assertIn(statuses(read_all(stalled)), ([408], []))
            with self.connect() as trickling, self.assertRaises(ConnectionError):
                for _ in range(2000):
                    trickling.sendall(b"a")
                    time.sleep(0.03)
            self.exchange(PUT + b"Content-Length: 500000\r\n\r\n" + bytes(500_000))
            with self.connect() as deaf, self.connect() as other:
                for peer in deaf, other:
                    peer.sendall((GET + b"\r\n") * 200)
                self.assertEqual(len(statuses(self.exchange(GET + b"\r\n"))), 1)

    def test_running_out_of_descriptors(self) -> None:
        with self.serving(descriptors=16):
            crowd = [self.connect() for _ in range(40)]
            for peer in crowd:
                peer.sendall(GET + b"Connection: close\r\n\r\n")
            for peer in crowd:
                with peer:
                    self.assertEqual(statuses(read_all(peer)), [404])


unittest.main()
