"""An HTTP server that sleeps before each reply, in a thread of its own.

usage: upstream.py NAME SECONDS

It takes the name as its own, and prints "port N" once it listens on the loopback address.
"""

import socketserver
import sys
import time
from pathlib import Path


class Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        while self.rfile.readline().strip():
            pass
        if float(sys.argv[2]):
            time.sleep(float(sys.argv[2]))
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n")


Path("/proc/self/comm").write_text(sys.argv[1])
socketserver.TCPServer.request_queue_size = 64
with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
    print("port", server.server_address[1], flush=True)
    server.serve_forever()
