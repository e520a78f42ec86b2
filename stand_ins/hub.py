"""A Hugging Face Hub that serves one folder as any data set."""

import hashlib
import re

from stand_ins.server import Http, Server

COMMIT = "c0ffee" + "0" * 34


class Hub(Server):
    def __init__(self, folder, refusals=None):
        """`refusals` maps a part of a path to the reply that such requests get."""
        super().__init__()
        self.files = {file.name: file.read_bytes() for file in folder.iterdir()}
        self.paths, self.refusals = [], refusals or {}

    def respond(self, method, path, headers, body):
        self.paths.append(path := path.partition("?")[0])
        if refusal := next((r for part, r in self.refusals.items() if part in path), None):
            return refusal
        revision = re.search(r"/(?:revision|resolve|tree)/(\w+)", path)
        if revision and revision[1] not in ("main", COMMIT):
            return Http(404, headers={"X-Error-Code": "RevisionNotFound"})
        oids = {name: hashlib.sha1(content).hexdigest() for name, content in self.files.items()}
        if "/resolve/" in path:
            name = path.rpartition("/")[2]
            return Http(200, self.files[name], {"X-Repo-Commit": COMMIT, "ETag": f'"{oids[name]}"'})
        if "/tree/" in path:
            listed = [
                {"type": "file", "path": name, "size": len(content), "oid": oids[name]}
                for name, content in self.files.items()
            ]
            return Http(200, listed)
        siblings = [{"rfilename": name} for name in self.files]
        return Http(200, {"id": "a/b", "sha": COMMIT, "siblings": siblings})
