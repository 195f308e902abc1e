"""Front matter or gate.yaml is not valid YAML.

Its limits and claims are unknown, so the gate stops. Duplicate keys and aliases count as invalid.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.ERROR
BEFORE = {"LOOP.md": "---\ndenylist: [**/secrets/**]\n---\n"}
AFTER = {"LOOP.md": '---\ndenylist: ["**/secrets/**"]\n---\n'}

check = found_by_reader(__name__)
