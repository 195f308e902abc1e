import graphlib
from collections import Counter

import grimp
import pytest
from harness import PROJECT


def test_no_modules_import_each_other_in_a_cycle():
    """Imports inside functions count too."""
    graph = grimp.build_graph("loopstate", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        pytest.fail("each of these is imported by the next: " + ", ".join(error.args[1]))


def test_a_public_class_name_means_one_thing():
    names = Counter()
    for path in (PROJECT / "loopstate").rglob("*.py"):
        for line in path.read_text().splitlines():
            if line.startswith("class ") and not line.startswith("class _"):
                names[line.split()[1].partition("(")[0].rstrip(":")] += 1
    assert [name for name, count in names.items() if count > 1] == []
