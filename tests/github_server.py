"""As much of GitHub's REST and GraphQL APIs as loopstate asks for, for the repository us/app."""

import json
import re
import subprocess
import tempfile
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
        self.bare = None  # the path of the repository, for the pull requests that are opened
        self.issues = {}  # by number, with those pull requests
        self.labels = []
        self.refuses = {}  # a status and a message, by the start of a request: "POST pulls"
        self.has_drafts = True
        self.before_write = lambda request: None

    def add_workflow(self, name, **more):
        path = f".github/workflows/{name.lower().replace(' ', '-')}.yml"
        new = {"id": len(self.workflows) + 1, "name": name, "path": path, "state": "active"}
        self.workflows.setdefault(name, new).update(more)
        return self.workflows[name]

    def add_runs(self, name, *attempts, times=1, event="push", branch="main", sha=""):
        """Each attempt is a conclusion, or None while it is under way."""
        for _ in range(times):
            number = len(self.runs) + 1
            run = {"id": number, "workflow_id": self.add_workflow(name)["id"], "event": event}
            created = f"2026-06-09T{number // 3600:02}:{number // 60 % 60:02}:{number % 60:02}Z"
            run |= {"head_branch": branch, "created_at": created, "attempts": list(attempts)}
            run["head_sha"] = sha
            self.runs.append(run)
        return run

    def add_pull(self, number, checks=(), reviews=(), head="a", **more):
        pull = pull_node(number, checks, reviews, head) | more
        self.pulls = [each for each in self.pulls if each["number"] != number] + [pull]
        return pull

    @property
    def opened(self):
        return [each for each in self.issues.values() if "head" in each]

    def comment(self, number, body, by="ada", role="MEMBER"):
        remark = {"body": body, "user": person(by), "author_association": role}
        self.issues[number]["remarks"].append(remark)
        return remark

    def close(self, number, by="ada"):
        self.issues[number] |= {"state": "closed", "closed_by": person(by)}

    def squash(self, number):
        """Merge a pull request as one new commit, and delete its branch."""
        pull = self.issues[number]
        pull["sha"] = self._git("rev-parse", pull["head"])
        with tempfile.TemporaryDirectory() as folder:
            self._git("worktree", "add", "--detach", folder, pull["base"])
            self._git("-C", folder, "merge", "--squash", pull["head"])
            self._git("-C", folder, "commit", "-m", f"{pull['title']} (#{number})")
            commit = self._git("-C", folder, "rev-parse", "HEAD")
            self._git("worktree", "remove", folder)
        self._git("branch", "-f", pull["base"], commit)
        self._git("branch", "-D", pull["head"])
        self.close(number)
        pull |= {"merged": True, "merge_commit_sha": commit}
        return commit

    def _git(self, *args):
        return subprocess.check_output(["git", "-C", self.bare, *args], text=True).strip()

    def write(self, method, path, fields):
        request = f"{method} {path.removeprefix('/repos/us/app/')}"
        self.before_write(request)
        for start, refusal in self.refuses.items():
            if request.startswith(start):
                raise Refusal(*refusal)
        if request == "POST pulls":
            return self._open_pull(fields)
        if request == "POST issues":
            return self._open_issue("issues", fields)
        if request == "POST labels":
            if fields["name"] in self.labels:
                raise Refusal(422, "Validation Failed")
            self.labels.append(fields["name"])
            return fields
        number = int(request.split("/")[1])
        if request.endswith("/comments"):
            return self.comment(number, fields["body"], by=VIEWER, role="NONE")
        self.issues[number] |= fields
        return self.issues[number]

    def _open_pull(self, fields):
        if any((each["head"], each["state"]) == (fields["head"], "open") for each in self.opened):
            raise Refusal(422, "Validation Failed")
        if fields["draft"] and not self.has_drafts:
            raise Refusal(422, "Draft pull requests are not supported in this repository.")
        sha = self._git("rev-parse", "--verify", f"refs/heads/{fields['head']}")
        return self._open_issue("pull", fields | {"sha": sha, "merged": False})

    def _open_issue(self, kind, fields):
        number = len(self.issues) + 101
        url = f"http://github.localhost/us/app/{kind}/{number}"
        new = {"number": number, "html_url": url, "state": "open", "closed_by": None, "remarks": []}
        self.issues[number] = new | {"labels": []} | fields
        return self.issues[number]

    def _listed_pulls(self, variables):
        nodes = list(self.pulls)
        for pull in reversed(self.opened):
            node = pull_node(pull["number"], head=pull["sha"])
            node |= {"headRefName": pull["head"], "isDraft": pull["draft"], "url": pull["html_url"]}
            if pull["state"].upper() in variables["state"]:
                nodes.append(node | {"createdAt": "2099-01-01T00:00:00Z"})
        return [
            each for each in nodes if variables.get("headBranch") in (None, each["headRefName"])
        ]

    def rest(self, path, query):
        if path == "/repos/us/app":
            return {"default_branch": "trunk"}
        if path == "/repos/us/app/issues":
            return [each for each in self.issues.values() if query["labels"] in each["labels"]]
        one = re.fullmatch(r"/repos/us/app/(?:issues|pulls)/(\d+)(/comments)?", path)
        if one:
            issue = self.issues[int(one[1])]
            if one[2]:
                return _page("remarks", issue["remarks"], query)["remarks"]
            return issue | {"comments": len(issue["remarks"])}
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
        if "pullRequests" not in query:
            raise Refusal(404, "Not Found")
        if (variables["owner"], variables["repo"]) != ("us", "app"):
            return {"errors": [{"message": "Could not resolve to a Repository"}]}
        start = int(variables.get("endCursor") or 0)
        end = start + min(variables["limit"], 100)
        nodes = self._listed_pulls(variables)
        page_info = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
        pulls = {"totalCount": len(nodes), "nodes": nodes[start:end]}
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
        path = urlsplit(self.path).path
        if path.endswith("/graphql"):
            self._send(self.server.graphql, request["query"], request["variables"])
        else:
            self._send(self.server.write, self.command, path, request)

    do_PATCH = do_POST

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
