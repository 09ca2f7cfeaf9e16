# SPDX-License-Identifier: MIT
"""Usage: bulkhead_client.py SOCKET TEXT. Prints the answer to TEXT, and stays until hung up on."""
import contextlib
import socket
import sys

with socket.socket(socket.AF_UNIX) as server:
    server.connect(sys.argv[1])
    # A refusal can come before the text is sent, or leave it unread.
    with contextlib.suppress(BrokenPipeError):
        server.sendall(sys.argv[2].encode() + b"\n")
    with contextlib.suppress(ConnectionResetError):
        for line in server.makefile():
            print(line, end="", flush=True)
