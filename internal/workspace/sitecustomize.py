"""Point editable installs at the checkout in which this command runs.

An editable install names the folder that it was made from. reeve puts this file
on PYTHONPATH in a worktree or a copy of that folder, and Python runs it once the
installs have been read. REEVE_CHECKOUTS lists this checkout, and then the others.
"""

import os
import sys


def follow(here: str, *others: str) -> None:
    library = os.path.realpath(os.path.dirname(os.__file__))

    def within(folder: str, path: str) -> bool:
        return (path + "/").startswith(folder + "/")

    def moved(path: str, is_module: bool = False) -> str:
        """A folder that this checkout lacks, such as an ignored clone, stays."""
        real = os.path.realpath(path)
        is_installed = within(library, real) or "/site-packages/" in real + "/"
        if is_installed or within(here, real):
            return path
        for other in others:
            own = here + real[len(other):]
            folder = os.path.dirname(own) if is_module else own
            if within(other, real) and os.path.exists(folder):
                return own
        return path

    sys.path[:] = map(moved, sys.path)

    # setuptools keeps the folders of some projects in tables of its own.
    for name, finder in list(sys.modules.items()):
        if name.startswith("__editable__"):
            for package, path in getattr(finder, "MAPPING", {}).items():
                finder.MAPPING[package] = moved(path, is_module=True)
            for paths in getattr(finder, "NAMESPACES", {}).values():
                paths[:] = map(moved, paths)


def run_the_hidden_one() -> None:
    """Run the sitecustomize that Python would have found without this one."""
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        pass
    finally:
        sys.modules.setdefault(__name__, this)


follow(*os.environ.get("REEVE_CHECKOUTS", "").split("\n"))
run_the_hidden_one()
