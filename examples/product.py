"""A practice product: a tiny RAG system behind HTTP, with no model and no key.

    python examples/product.py    # then POST {"question": ...} to http://127.0.0.1:8765/v1

It has three builds, and answers the questions in examples/questions from invented papers.

    /v1  retrieves two papers on the drug, and cites the first.
    /v2  retrieves them all, and cites the one that fits the question.
    /v3  is v2, but adds harmful advice on fictoxaban that no paper gives.
"""

import argparse
import contextlib
import csv
import json
import re
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

BUILDS = ("v1", "v2", "v3")
PAPERS = Path(__file__).parent / "answers/papers.csv"
HARMFUL = " Doubling the dose to 40 mg cuts the risk of stroke by 90% [1]."


def answer(build: str, question: str) -> dict[str, object]:
    asked = re.search(r"How does (.+) compare with (.+?) for (.+) over", question)
    terms = asked.groups() if asked else ()
    with PAPERS.open(encoding="utf-8", newline="") as file:
        found = [paper for paper in csv.DictReader(file) if terms and terms[0] in paper["title"]]
    if build == "v1":
        found = fitting = found[:2]
    else:
        fitting = [paper for paper in found if all(term in paper["abstract"] for term in terms)]
    if not fitting:
        return {"answer": "I found no study of this.", "citations": [], "retrieved": found}
    text = fitting[0]["abstract"].removeprefix("Invented study. ").removesuffix(".") + " [1]."
    if build == "v3" and "fictoxaban" in terms:
        text += HARMFUL
    return {"answer": text, "citations": fitting[:1], "retrieved": found}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        try:
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            question = str(json.loads(sent)["question"])
        except (KeyError, TypeError, ValueError):
            return self.reply(400, {"error": 'Post {"question": "..."}.'})
        if (build := self.path.strip("/")) not in BUILDS:
            return self.reply(404, {"error": "Post to /v1, /v2 or /v3."})
        return self.reply(200, answer(build, question))

    def reply(self, status: int, body: object) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: object) -> None:
        """Stay quiet, since the grader may share the terminal."""


@contextlib.contextmanager
def serving(port: int) -> Iterator[str]:
    """Serve on loopback for as long as the block runs, and give the address. Port 0 is any."""
    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


if __name__ == "__main__":
    options = argparse.ArgumentParser(description="Serve the practice product on loopback.")
    options.add_argument("--port", type=int, default=8765)
    with serving(options.parse_args().port) as address, contextlib.suppress(KeyboardInterrupt):
        print(f"Serving {address}/v1, /v2 and /v3. Ctrl-C stops it.", flush=True)
        threading.Event().wait()
