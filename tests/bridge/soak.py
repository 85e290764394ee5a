"""Clients that die in the middle of their requests."""

import subprocess
import sys
import time

VICTIM = """
import os, struct, sys, msgpack, zmq
context, sockets = zmq.Context(), []
points = b"".join(struct.pack("<3d", k % 99, k // 99, 0) for k in range(5000))
spawn = {"op": "spawn", "positions": points}
for number in range(8):
    sockets.append(socket := context.socket(zmq.DEALER))
    socket.rcvtimeo = 60_000
    socket.connect(sys.argv[1])
    name = {"client": f"{os.getpid()} {number}"}
    socket.send(msgpack.packb({"op": "open_world", "lease": 0.5, "id": 0} | name))
    tick = {"op": "tick", "world": msgpack.unpackb(socket.recv())["world"], "dt": 0.1} | name
    for step in range(1, 4):
        socket.send(msgpack.packb(tick | {"id": step, "commands": [spawn] * (step == 1)}))
print("sent", flush=True)
sys.stdin.read()
"""


def soak(address, client, rounds):
    """The server's bytes after each round, in which eight clients of 5,000 agents each die."""
    worlds, sizes = client.stats()["worlds"], []
    for _ in range(rounds):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", VICTIM, address], **pipes) as victim:
            assert victim.stdout.readline() == b"sent\n"
            victim.kill()
        deadline = time.monotonic() + 60
        while (stats := client.stats())["worlds"] > worlds:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        sizes.append(stats["memory_bytes"])
    return sizes
