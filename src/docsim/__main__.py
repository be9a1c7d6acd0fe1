import os
import sys

from docsim.cli.main import main

# spark-submit runs this file as a script, which puts its folder on the path. Our `html` would then hide Python's.
sys.path[:] = (folder for folder in sys.path if os.path.realpath(folder) != os.path.realpath(os.path.dirname(__file__)))
if __name__ == "__main__":  # The processes for long requests load this file too.
    main()
