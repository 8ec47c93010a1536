"""A team's folder as it was at a commit."""

import os
import subprocess
from itertools import accumulate
from pathlib import Path

from dryline.errors import BadInput, TooLarge
from dryline.model.values import brief

GIT = "git:"
MOST_FILES, MOST_BYTES = 500_000, 4 * 2**30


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
        _refuse_if_too_large(root, commit, ref)
        index = {"GIT_INDEX_FILE": str(scratch / f"{commit}.index")}
        _git(root, "read-tree", commit, **index)
        _git(root, "checkout-index", "--all", "--ignore-skip-worktree-bits", f"--prefix={copy}/", **index)
    found = copy / folder.resolve().relative_to(root.resolve())
    return found if found.exists() else None


def _refuse_if_too_large(root: Path, commit: str, ref: str) -> None:
    """A commit stores like files and folders once, so a small one can stand for any number."""
    command = ["git", "-C", str(root), "ls-tree", "-r", "-t", "-l", commit]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as listing:
        assert listing.stdout is not None
        sizes = (int(size) if (size := line.split()[3]).isdigit() else 0 for line in listing.stdout)
        if any(number > MOST_FILES or total > MOST_BYTES for number, total in enumerate(accumulate(sizes), 1)):
            raise TooLarge(
                f"commit '{brief(ref, 80)}' has more than {MOST_FILES:,} files or {MOST_BYTES // 2**30} GB, "
                "which is too much to copy. Give a config or a result file as the baseline"
            )


def _git(folder: Path, *arguments: str, **environ: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], env=os.environ | environ, capture_output=True, check=False
        )
    except OSError as error:
        raise BadInput(f"a git: baseline needs git: {error.strerror}") from None
    if done.returncode:
        raise BadInput(f"{folder}: git says: {brief(done.stderr.decode(errors='replace'))}")
    return os.fsdecode(done.stdout).strip()
