"""The real keeper, told that it is on macOS."""

import os
import runpy
import sys

sys.platform = "darwin"
runpy.run_path(os.environ["REAL_KEEPER"], run_name="__main__")
