"""A state file still shows a lease that version 0.1.0 wrote there.

It claims nothing, but an agent that reads the file may take it for a live claim. `lint --fix`
removes it. Live claims are in claims-state.md.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = {
    "ci-sweeper-state.md": '---\nacting_on: "main"\n'
    'loopstate_lease: {"number": 7, "targets": ["main"], "paths": [], "made": "block"}\n'
    "---\n# CI Sweeper state\n"
}
AFTER = {"ci-sweeper-state.md": "# CI Sweeper state\n"}

check = found_by_reader(__name__)
