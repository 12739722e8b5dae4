import json
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import streamlit


def test_the_app_stops_though_a_client_never_reads_its_answer(tmp_path):
    static = Path(streamlit.__file__).parent / "static"
    largest = max(static.rglob("*.js"), key=lambda path: path.stat().st_size).relative_to(static)
    command = [sys.executable, "-m", "semilatent", "app", tmp_path, "--json", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server, socket.socket() as client:
        try:
            address = urlsplit(json.loads(server.stdout.readline())["url"])
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            client.connect((address.hostname, address.port))
            request = f"GET /{largest.as_posix()} HTTP/1.1\r\nHost: {address.netloc}\r\n\r\n"
            client.sendall(request.encode())
            assert client.recv(12) == b"HTTP/1.1 200"
            server.terminate()
            server.wait(120)
        finally:
            server.kill()
