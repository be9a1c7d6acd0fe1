import os
import subprocess
import sys


def test_the_command_leaves_pandas_and_scipy_unloaded_but_within_reach(tmp_path):
    (tmp_path / "scipy.py").write_text("__version__ = '1.15.0'")
    program = """
import sys
from docsim.process import load_libraries, tune_process
tune_process()
load_libraries()
import pyarrow
pyarrow.array([1])
print({"pandas", "scipy"} & set(sys.modules))
import scipy
print(pyarrow.table({"a": [1, 2]}).to_pandas()["a"].sum(), scipy.__version__)
"""
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", program], text=True, env=environment) == "set()\n3 1.15.0\n"
