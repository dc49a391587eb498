"""Runs a shell script beside a loopback stand-in for the parts of GitHub and GitLab that open and
edit a request. The request is kept in `request.json`, among the forge's bare repositories.

Usage: posting_stand_in.py FOLDER SCRIPT
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

PORT = 8930
PROJECTS = ["acme/shop", "me/shop"]  # The second is a fork of the first.


def on_github(name):
    owner = name.partition("/")[0]
    return {
        "id": name,
        "name": "shop",
        "owner": {"login": owner},
        "defaultBranchRef": {"name": "main"},
        "viewerPermission": "WRITE",
        "parent": on_github(PROJECTS[0]) if name != PROJECTS[0] else None,
    }


def on_gitlab(name):
    return {
        "id": PROJECTS.index(name) + 1,
        "path_with_namespace": name,
        "http_url_to_repo": f"https://gitlab.localhost/{name}.git",
        "web_url": f"https://gitlab.localhost/{name}",
        "default_branch": "main",
        "merge_requests_enabled": True,
        "merge_requests_access_level": "enabled",
        "ssh_url_to_repo": f"git@gitlab.localhost:{name}.git",
        "forked_from_project": on_gitlab(PROJECTS[0]) if name != PROJECTS[0] else None,
    }


class Forge(BaseHTTPRequestHandler):
    def answer(self):
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        self.file = Path(sys.argv[1], "request.json")
        self.kept = json.loads(self.file.read_text()) if self.file.exists() else None
        path = urlsplit(self.path).path
        try:
            status, reply = (
                200,
                self.github(**sent) if "graphql" in path else self.gitlab(path, sent),
            )
        except LookupError as error:
            status, reply = 404, {"message": repr(error)}
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = answer

    def keep(self, **fields):
        self.kept = request = (self.kept or {}) | fields
        if not Path(sys.argv[1], f"{request['source']}.git/refs/heads", request["head"]).exists():
            raise LookupError("The branch was not pushed.")
        self.file.write_text(json.dumps(request))

    def github(self, query, variables=None):
        given = (variables or {}).get("input")
        if "createPullRequest" in query:
            owner, _, head = given["headRefName"].rpartition(":")
            target, base = given["repositoryId"], given["baseRefName"]
            ends = {"source": f"{owner}/shop" if owner else target, "target": target}
            self.keep(**ends, head=head, base=base, title=given["title"], body=given["body"])
            return {"data": {"createPullRequest": {"pullRequest": {"id": "1", "url": "/pull/1"}}}}
        if "updatePullRequest" in query:
            self.keep(body=given["body"])
            return {"data": {"updatePullRequest": {}}}
        if "pullRequests(" in query:
            nodes = [self.pull_request()] if self.kept else []
            return {"data": {"repository": {"pullRequests": {"nodes": nodes}}}}
        if "RepositoryInfo" in query:
            return {"data": {"repository": on_github(f"{variables['owner']}/shop")}}
        return {"data": {}}  # No projects, reviewers or the like.

    def pull_request(self):
        kept = self.kept
        return {
            "id": "1",
            "number": 1,
            "state": "OPEN",
            "url": "http://github.localhost/acme/shop/pull/1",
            "body": kept["body"],
            "headRefName": kept["head"],
            "baseRefName": kept["base"],
            "headRepositoryOwner": {"login": kept["source"].partition("/")[0]},
            "isCrossRepository": kept["source"] != kept["target"],
        }

    def gitlab(self, path, sent):
        project, *rest = map(unquote, path.removeprefix("/api/v4/projects/").split("/"))
        name = PROJECTS[int(project) - 1] if project.isdigit() else project
        if name not in PROJECTS or rest[:1] not in ([], ["merge_requests"]):
            raise LookupError(path)
        if not rest:
            return on_gitlab(name)
        if self.command == "POST":
            target = PROJECTS[sent["target_project_id"] - 1]
            ends = {"head": sent["source_branch"], "base": sent["target_branch"]}
            self.keep(
                source=name, target=target, **ends, title=sent["title"], body=sent["description"]
            )
        elif not self.kept or name != self.kept["target"]:
            return []
        elif self.command == "PUT":
            self.keep(body=sent["description"])
        request = {"id": 1, "iid": 1, "state": "opened", "description": self.kept["body"]}
        request |= {"source_branch": self.kept["head"], "author": {"username": "me"}}
        return [request] if self.command == "GET" and len(rest) == 1 else request


if __name__ == "__main__":
    from rig.runner import bring_up_loopback

    bring_up_loopback()
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Forge)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.call(["sh", "-c", sys.argv[2]]))
