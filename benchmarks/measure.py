"""Print the tables of docs/benchmarks.md. `benchmarks/run` installs what this needs."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import comparisons
import features
import figures
import large_tree
import machine
from repositories import Workshop

TABLES = {"peers": comparisons.against_peers, "scale": comparisons.at_scale}
FIGURES = {
    "api": figures.api,
    "clones": figures.clones,
    "latency": figures.latency,
    "daemon": figures.daemon,
}
PARTS = [*TABLES, "features", "large-tree", "machine", *FIGURES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--seed", type=int, default=int(time.time()) % 10_000)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--only", default="", help="only the rows whose name has this text")
    args = parser.parse_args()
    print(f"Seed {args.seed}, medians of {args.rounds} rounds.\n")
    with tempfile.TemporaryDirectory() as folder:
        workshop = Workshop(Path(folder).resolve(), args.seed)
        os.environ.pop("NODE_EXTRA_CA_CERTS", None)  # it slows Node's start
        for kind in ("cache", "config", "state"):
            os.environ[f"XDG_{kind.upper()}_HOME"] = str(workshop.folder / kind)
        for part in args.parts or PARTS:
            if part in TABLES:
                comparisons.print_table(TABLES[part](workshop), args.rounds, args.only)
            elif part == "features":
                features.print_table(workshop, args.rounds, args.only)
            elif part == "large-tree":
                large_tree.print_table(workshop, args.rounds)
            elif part == "machine":
                machine.print_figures(workshop, args.rounds)
            else:
                FIGURES[part](workshop)


if __name__ == "__main__":
    main()
