"""Serves a directory on loopback until standard input closes. Prints its port.

/files/NAME is a file and /git/NAME a repository, through git's own HTTP back end. A first part before
those selects a fault mode: busy-N, drop-N (both for the first N requests), stall, moved, private.
Each response adds "<bytes> <request target>" to requests.log. With a certificate and key, it speaks TLS.
"""

import base64
import collections
import http.server
import os
import pathlib
import socket
import ssl
import subprocess
import sys
import threading
import urllib.parse

DIRECTORY = pathlib.Path(sys.argv[1])
LOGIN = "Basic " + base64.b64encode(b"user:secret").decode()
requests_by_fault_mode = collections.Counter()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urllib.parse.urlsplit(self.path)
        url = url._replace(path=urllib.parse.unquote(url.path))
        body = self.read_body()
        fault_mode, _, rest = url.path[1:].partition("/")
        if fault_mode in ("files", "git"):
            fault_mode, rest = "", url.path[1:]
        requests_by_fault_mode[fault_mode] += 1
        kind, _, count = fault_mode.partition("-")
        if count and requests_by_fault_mode[fault_mode] > int(count):
            kind = ""

        if kind == "stall":
            self.log_transfer(0)
            threading.Event().wait()
        elif kind == "busy":
            self.send_reply(503)
        elif kind == "moved":
            self.send_reply(302, {"Location": f"/{rest}?{url.query}"})
        elif kind == "private" and self.headers["Authorization"] != LOGIN:
            self.send_reply(401, {"WWW-Authenticate": 'Basic realm="test"'})
        elif rest.startswith("git/"):
            self.send_reply(*self.run_git(rest[3:], url.query, body), truncate=kind == "drop")
        elif (DIRECTORY / rest).is_file():
            self.send_reply(200, {}, (DIRECTORY / rest).read_bytes(), truncate=kind == "drop")
        else:
            self.send_reply(404)

    do_POST = do_GET

    def do_CONNECT(self):
        """As a proxy, tunnels to the same port on loopback, whatever host is named."""
        self.log_transfer(0)
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as upstream:
            self.send_response(200)
            self.end_headers()
            threading.Thread(target=forward_stream, args=(upstream, self.connection), daemon=True).start()
            forward_stream(self.connection, upstream)
        self.close_connection = True

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def run_git(self, path, query, body):
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(DIRECTORY / "git"),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
        }
        output = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, content

    def send_reply(self, status, headers=None, content=b"", truncate=False):
        self.log_transfer(len(content))
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[:len(content) // 2] if truncate else content)
        self.close_connection |= truncate

    def log_transfer(self, size):
        with open(DIRECTORY / "requests.log", "a") as log:
            print(size, self.path, file=log)

    def log_message(self, *_):
        """Keeps the tests' output clean."""


class Server(http.server.ThreadingHTTPServer):
    def handle_error(self, *arguments):
        """Clients close connections early in these tests."""
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(*arguments)


def forward_stream(source, sink):
    try:
        while data := source.recv(65536):
            sink.sendall(data)
    except OSError:
        return


def main():
    server = Server(("127.0.0.1", 0), Handler)
    if len(sys.argv) > 2:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*sys.argv[2:])
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main()
