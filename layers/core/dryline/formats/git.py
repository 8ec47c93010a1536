"""A team's folder as it was at a commit."""

import os
import subprocess
from pathlib import Path

from dryline.errors import BadInput
from dryline.model.values import brief

GIT = "git:"


def folder_at(folder: Path, ref: str, scratch: Path) -> Path | None:
    """Where the folder is in a copy of that commit, which is made under `scratch`. None if it was not there yet."""
    root = Path(_git(folder, "rev-parse", "--show-toplevel"))
    try:
        commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except BadInput:
        raise BadInput(
            f"git has no commit '{brief(ref, 80)}'. In CI, fetch it first, or check out with fetch-depth: 0"
        ) from None
    copy = scratch / commit
    if not copy.exists():  # All of it, since a team may extend any file. The repository's own index is left alone.
        index = {"GIT_INDEX_FILE": str(scratch / f"{commit}.index")}
        _git(root, "read-tree", commit, **index)
        _git(root, "checkout-index", "--all", "--ignore-skip-worktree-bits", f"--prefix={copy}/", **index)
    found = copy / folder.resolve().relative_to(root.resolve())
    return found if found.exists() else None


def _git(folder: Path, *arguments: str, **environ: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], env=os.environ | environ, capture_output=True, text=True, check=False
        )
    except OSError as error:
        raise BadInput(f"a git: baseline needs git: {error.strerror}") from None
    if done.returncode:
        raise BadInput(f"{folder}: git says: {brief(done.stderr)}")
    return done.stdout.strip()
