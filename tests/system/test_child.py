import os

import pytest
from harness import alive

from loopstate.store.log_lines import new_id
from loopstate.system import keeper
from loopstate.system.child import Child, Command, NotStarted
from loopstate.system.signals import Alarm

DIES_BEFORE_ITS_REPORT = """
import os, sys, time
orders, reports = map(int, sys.argv[1:3])
os.set_inheritable(reports, False)
pid = os.posix_spawnp(sys.argv[4], sys.argv[4:], os.environ)
open("pid", "w").write(str(pid))
while not os.path.exists("up"):
    time.sleep(0.01)
"""


def test_a_command_does_not_outlive_a_keeper_that_dies_as_it_starts(tmp_path, monkeypatch):
    (tmp_path / "keeper.py").write_text(DIES_BEFORE_ITS_REPORT)
    monkeypatch.setattr(keeper, "__file__", str(tmp_path / "keeper.py"))
    line = ": > up; read never < fifo"
    os.mkfifo(tmp_path / "fifo")
    with pytest.raises(NotStarted):
        Child(Command(line, print, print, new_id(), cwd=str(tmp_path)), Alarm(), life=60)
    assert not alive((tmp_path / "pid").read_text())
