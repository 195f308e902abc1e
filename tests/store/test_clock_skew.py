"""A clone whose clock is wrong takes nothing from the others, where that can be seen."""

import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import PROJECT

HOUR = 3600


@pytest.fixture
def clock(tmp_path):
    """Gives the variables under which Python's clock is so many seconds fast."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(
        "import os, time\nreal = time.time\ntime.time = lambda: real() + int(os.environ['FAST'])\n"
    )
    return lambda fast: {"FAST": str(fast), "PYTHONPATH": f"{tmp_path}/site:{PROJECT}"}


@pytest.fixture
def clones(server):
    both = server.clone("right"), server.clone("wrong")
    for clone in both:
        clone.use_real_clock()
    return both


class Backend(BaseHTTPRequestHandler):
    """git's own HTTP server, as CGI."""

    def do_GET(self):
        path, _, query = self.path.partition("?")
        env = os.environ | {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "test",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
        self.send_response(404 if reply.stdout.startswith(b"Status: 404") else 200)
        self.flush_headers()
        self.wfile.write(reply.stdout)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def url(server):
    with ThreadingHTTPServer(("127.0.0.1", 0), Backend) as http:
        http.folder = server.folder
        threading.Thread(target=http.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


@pytest.mark.parametrize("fast, words", [(2 * HOUR, "2h ahead of"), (-2 * HOUR, "2h behind")])
def test_the_hosts_time_shows_it_at_the_first_call(clones, url, clock, fast, words):
    right, wrong = clones
    wrong.git("remote", "set-url", "origin", f"{url}/remote.git")
    right.lease("ci-sweeper", "--target=x")
    assert words in wrong("check", "pr-babysitter", "--target=x", env=clock(fast), code=1).stderr
    assert wrong.verdict("pr-babysitter", "--target=x", env=clock(20)) == "skip collision"


def test_an_error_shows_no_header(clones, url):
    clones[0].git("remote", "set-url", "origin", f"{url}/absent.git")
    error = clones[0]("check", "ci-sweeper", code=1).stderr
    assert "not found" in error and "header" not in error


@pytest.mark.parametrize(
    "call, verdict",
    [
        (["check", "ci-sweeper", "--target=x"], "skip collision"),
        (["pause", "--for=1h"], "skip paused"),
    ],
)
def test_a_commit_from_before_the_last_look_shows_it(clones, clock, call, verdict):
    right, wrong = clones
    wrong("inbox", "add", "hello", env=clock(2 * HOUR))
    right(*call)
    for _ in range(2):
        refused = wrong("check", "pr-babysitter", "--target=x", env=clock(2 * HOUR), code=1)
        assert "up to 2h ahead" in refused.stderr
    assert wrong.verdict("pr-babysitter", "--target=x") == verdict  # its clock has been set


def test_a_long_rest_is_no_skew(clones, clock):
    one, other = clones
    other("inbox", "add", "hello")
    one.lease("ci-sweeper", "--target=x")
    assert other.verdict("dependency-sweeper", "--target=x", env=clock(3 * HOUR)) == "run ok"
