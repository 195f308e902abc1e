"""No secret reaches the ledger, the log, STATE.md, a notification or a debug line."""

import base64
import json
import sqlite3

import pytest
from harness import SLOW_ON_GIT, until

from loopstate.model.secrets import REMOVED, is_secret_name, scrubbed, scrubbed_json
from loopstate.model.wording import one_line

# In pieces, so that no scanner takes this file for a leak.
GITHUB = "ghp" + "_" + "aB3" * 12
ANTHROPIC = "sk-" + "ant-api03-" + "x7_Y-" * 18
VALUE = "f3a9-plain-value-77c1"
ENV = {"GH_TOKEN": VALUE, "LOOPSTATE_DEBUG": "1"}
LEAKY = f"denied: {GITHUB}, {ANTHROPIC} and {VALUE}."
COMMIT = "3f786850e387550fdab836ed7e6dc881de23001b"


def ledger_text(repo):
    path = repo / ".git/loopstate/ledger.sqlite3"
    if path.exists():
        return str(sqlite3.connect(path).execute("SELECT value FROM records").fetchall())
    return repo.git("log", "-p", "--glob=refs/loopstate-seen")


@SLOW_ON_GIT
def test_no_key_is_stored_or_sent(pair):
    repo = pair[0]
    store = "store: git\n" if "store: git" in repo.read("LOOP.md") else ""
    repo.settings(f"{store}max_failures: 1\nnotify: cat >> {repo / '../sent'}")
    repo.commit()
    said = repo("check", "ci-sweeper", env=ENV).stderr
    said += repo("finish", "ci-sweeper", "--lease=1", "--error", LEAKY, env=ENV).stderr
    repo.cycle("pr-babysitter", "--outcome", f"with {VALUE}", env=ENV)
    said += repo("inbox", "add", LEAKY, env=ENV).stderr
    said += repo("pause", "pr-babysitter", "--reason", LEAKY, env=ENV).stderr
    repo("sync", env=ENV)
    until(lambda: (repo / "../sent").exists() and repo.read("../sent").count("\n") == 2)
    written = [ledger_text(repo), *map(repo.read, ("loop-run-log.md", "STATE.md", "../sent"))]
    assert all("redacted" in text for text in written) and "debug" in said
    for text in (*written, said):
        assert not [key for key in (GITHUB[4:20], ANTHROPIC[7:17], VALUE) if key in text]


def test_output_that_is_shared_holds_no_key(repo):
    assert VALUE in repo("once", "k", "--share-output", "--", "echo", VALUE, env=ENV).stdout
    assert base64.b64encode(f"{REMOVED}\n".encode()).decode() in ledger_text(repo)


def test_a_name_stays_whole_although_a_secret_variable_has_it(repo):
    env = {"BUILD_KEY": "fix/login-2", "OTHER_KEY": "ci-sweeper"}
    number = repo.lease("ci-sweeper", "--target", "fix/login-2", env=env)
    assert repo.verdict("pr-babysitter", "--target", "fix/login-2") == "skip collision"
    repo("finish", "ci-sweeper", "--lease", number, env=env)
    last = repo.entries()[-1]
    assert (last["pattern"], last["acting_on"]) == ("ci-sweeper", ["fix/login-2"])


def test_any_field_is_scrubbed_unless_it_names_something(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", 'pä"ss\\word1')
    monkeypatch.setenv("BUILD_KEY", COMMIT)
    line = json.dumps({"base": COMMIT, "later": {"field": ['a pä"ss\\word1', 3]}})
    assert json.loads(scrubbed_json(line)) == {
        "base": COMMIT,
        "later": {"field": [f"a {REMOVED}", 3]},
    }


@pytest.mark.parametrize(
    "key",
    [
        GITHUB,
        ANTHROPIC,
        "github_" + "pat_" + "11AB_" * 16,
        "sk-" + "proj-" + "Ab-1" * 20,
        "sk-" + "Ab1" * 16,
        "AKI" + "A" + "Q7" * 8,
        "AIz" + "a" + "Sy-_1" * 7,
        "xox" + "b-123456789012-abcdefABCDEF",
        "glpa" + "t-" + "a1" * 10,
        "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln",
        "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIB\nAAAA\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_key_goes_by_its_shape_even_where_the_line_is_cut(key):
    assert scrubbed(f"got '{key}' back") == f"got '{REMOVED}' back"
    assert one_line(f"got {key}", limit=16) == f"got {REMOVED}"


def test_each_line_of_a_long_value_goes(monkeypatch):
    monkeypatch.setenv("DEPLOY_KEY", "b3BlbnNzaC1rZXktdjEA\n/9j4AAQSkZJRgABAQEAS\n")
    assert one_line("bad: /9j4AAQSkZJRgABAQEAS") == f"bad: {REMOVED}"


@pytest.mark.parametrize(
    "value", ["true", "1", "postgres", "Production", "10000000", "/run/secrets/x", "~/.ssh/id_rsa"]
)
def test_ordinary_text_stays(monkeypatch, value):
    monkeypatch.setenv("API_TOKEN", value)
    text = f"{value} at {COMMIT} on task-ant-colony-optimisation or sk-learn-upgrade-to-the-next, npm_config_registry"
    assert scrubbed(text) == text


def test_which_names_look_secret():
    secret = """GH_TOKEN ANTHROPIC_API_KEY AWS_SECRET_ACCESS_KEY DEPLOY_KEY PGPASSWORD MYSQL_PWD
        npm_config__authToken SECRET_KEY_BASE LOOPSTATE_NOTIFY SLACK_WEBHOOK_URL CACHE_PASSWORD"""
    plain = """PATH PWD OLDPWD HOME SSH_AUTH_SOCK GIT_AUTHOR_NAME GIT_CONFIG_KEY_0 GIT_ASKPASS CACHE_KEY
        MAX_THINKING_TOKENS TOKENIZERS_PARALLELISM KEYBOARD GITHUB_SHA PASSWORD_FILE PUBLIC_KEY"""
    assert [
        name for name in (secret + " " + plain).split() if is_secret_name(name)
    ] == secret.split()
