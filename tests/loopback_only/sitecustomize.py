"""Refuses connections beyond loopback, in the tests and in every Python process they start."""

import gc
import sys


def _refuse(event, args):
    if event == "socket.getaddrinfo":
        host = args[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    if host not in (None, "localhost", "127.0.0.1", "::1"):
        raise RuntimeError(f"Tests may not reach {host}")


sys.addaudithook(_refuse)
gc.set_threshold(100_000)  # by default each process spends seconds on scanning the SDKs' classes
