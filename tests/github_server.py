"""As much of GitHub's REST and GraphQL APIs as loopstate asks for, for the repository us/app."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

VIEWER = "our-token"


class Refusal(Exception):
    """A status, and a message."""


class GitHubServer(ThreadingHTTPServer):
    def __init__(self, listener):
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.workflows = {}  # by name
        self.runs = []  # the oldest first
        self.pulls = []
        self.fault = None  # a status and a body, for every request
        self.requests = []

    def add_workflow(self, name, **more):
        path = f".github/workflows/{name.lower().replace(' ', '-')}.yml"
        new = {"id": len(self.workflows) + 1, "name": name, "path": path, "state": "active"}
        self.workflows.setdefault(name, new).update(more)
        return self.workflows[name]

    def add_runs(self, name, *attempts, times=1, event="push", branch="main"):
        """Each attempt is a conclusion, or None while it is under way."""
        for _ in range(times):
            number = len(self.runs) + 1
            run = {"id": number, "workflow_id": self.add_workflow(name)["id"], "event": event}
            created = f"2026-06-09T{number // 3600:02}:{number // 60 % 60:02}:{number % 60:02}Z"
            run |= {"head_branch": branch, "created_at": created, "attempts": list(attempts)}
            self.runs.append(run)
        return run

    def add_pull(self, number, checks=(), reviews=(), head="a", **more):
        pull = pull_node(number, checks, reviews, head) | more
        self.pulls = [each for each in self.pulls if each["number"] != number] + [pull]
        return pull

    def rest(self, path, query):
        if path == "/repos/us/app":
            return {"default_branch": "trunk"}
        if path == "/repos/us/app/actions/workflows":
            return _page("workflows", list(self.workflows.values()), query)
        attempt = re.fullmatch(r"/repos/us/app/actions/runs/(\d+)/attempts/(\d+)", path)
        if attempt:
            return _shown(self.runs[int(attempt[1]) - 1], int(attempt[2]))
        listing = re.fullmatch(r"/repos/us/app/actions(?:/workflows/(\d+))?/runs", path)
        if not listing:
            return None
        runs = [_shown(run, len(run["attempts"])) for run in reversed(self.runs)]
        wanted = {
            "workflow_id": listing[1],
            "head_branch": query.get("branch"),
            "event": query.get("event"),
            "conclusion": query.get("status"),
        }
        for field, value in wanted.items():
            runs = [run for run in runs if value in (None, str(run[field]))]
        return _page("workflow_runs", runs, query)

    def graphql(self, query, variables):
        if "ids" in variables:
            nodes = [pull for pull in self.pulls if pull["id"] in variables["ids"]]
            if len(nodes) >= 50:
                raise Refusal(504, "We couldn't respond to your request in time")
            return {"data": {"nodes": nodes}}
        assert "statusCheckRollup" not in query
        if (variables["owner"], variables["repo"]) != ("us", "app"):
            return {"errors": [{"message": "Could not resolve to a Repository"}]}
        start = int(variables.get("endCursor") or 0)
        end = start + min(variables["limit"], 100)
        page_info = {"hasNextPage": end < len(self.pulls), "endCursor": str(end)}
        pulls = {"totalCount": len(self.pulls), "nodes": self.pulls[start:end]}
        return {"data": {"repository": {"pullRequests": pulls | {"pageInfo": page_info}}}}


def pull_node(number, checks=(), reviews=(), head="a"):
    rollup = {"contexts": {"nodes": list(checks)}} if checks else None
    return {
        "id": f"PR_{number}",
        "number": number,
        "author": person("ada"),
        "isDraft": False,
        "isCrossRepository": False,
        "headRefName": f"feat/{number}",
        "headRefOid": head,
        "commits": {"nodes": [{"commit": {"statusCheckRollup": rollup}}]},
        "reviews": {"nodes": list(reviews)},
    }


def person(login):
    return {"id": f"U_{login}", "login": login}


def review(id, by="ada", role="MEMBER", state="COMMENTED"):
    """With no `by`, its author's account is deleted."""
    author = {"author": by and person(by), "authorAssociation": role}
    return {"id": id, "state": state, "viewerDidAuthor": by == VIEWER} | author


def check_run(name, conclusion, minute=0, workflow="Tests"):
    return {
        "__typename": "CheckRun",
        "name": name,
        "checkSuite": {"workflowRun": {"workflow": {"name": workflow}}},
        "status": "COMPLETED" if conclusion else "QUEUED",
        "conclusion": conclusion,
        "startedAt": f"2026-06-09T12:{minute:02}:00Z" if conclusion else None,
    }


def _shown(run, attempt):
    conclusion = run["attempts"][attempt - 1]
    status = "completed" if conclusion else "in_progress"
    return run | {"run_attempt": attempt, "conclusion": conclusion, "status": status}


def _page(name, items, query):
    size = min(int(query.get("per_page", 30)), 100)
    start = (int(query.get("page", 1)) - 1) * size
    return {"total_count": len(items), name: items[start : start + size]}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self._send(self.server.rest, url.path, dict(parse_qsl(url.query)))

    def do_POST(self):
        request = json.loads(self._body())
        self._send(self.server.graphql, request["query"], request["variables"])

    def _body(self):
        if self.headers["Content-Length"]:
            return self.rfile.read(int(self.headers["Content-Length"]))
        chunks = b""
        while size := int(self.rfile.readline(), 16):
            chunks += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return chunks

    def _send(self, answer, *arguments):
        self.server.requests.append(self.path)
        try:
            reply = answer(*arguments)
            if reply is None:
                raise Refusal(404, "Not Found")
            status, body = 200, json.dumps(reply)
        except Refusal as refusal:
            status, body = refusal.args[0], json.dumps({"message": refusal.args[1]})
        status, body = self.server.fault or (status, body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
