"""Arguments that several functions share."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from memeforge.errors import MemeforgeError
from memeforge.parallel import cores
from memeforge.pipeline.runner import Runner
from memeforge.workspace import Workspace, exists
from memeforge.workspace.cache import Cache
from memeforge.workspace.database import OutputKind

if TYPE_CHECKING:
    from memeforge.dataset.reader import Version

PathLike = str | Path
Paths = PathLike | Iterable[PathLike]
Names = str | Iterable[str]

_MADE_BY = {"version": "memeforge build", "run": "memeforge finetune visualbert"}


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | Path) else paths)]


def as_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path).expanduser()


def as_names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def runner_with(cache: Cache, workers: int | None) -> Runner:
    if workers is not None and workers < 1:
        raise MemeforgeError(f"--workers is {workers}, but must be at least 1.")
    return Runner(cache, workers or cores())


@contextmanager
def borrowed_runner(workspace: PathLike | None, workers: int | None = None) -> Iterator[Runner]:
    """Use the workspace's cache if there is one, but make no workspace."""
    if exists(workspace):
        with Workspace.open(workspace) as opened:
            yield runner_with(opened.cache, workers)
    else:
        with closing(Cache()) as cache:
            yield runner_with(cache, workers)


def open_version(named: PathLike | None, workspace: PathLike | None) -> "Version":
    """A folder, a published version's address, or by default the latest build."""
    from memeforge.dataset.reader import Version
    from memeforge.sources.importers import remote

    if str(named).startswith("hf:/") and (address := remote.hub_address(str(named))):
        return Version.open(remote.download_dataset(address), address)
    return Version.open(named_or_latest("version", named, workspace))


def named_or_latest(kind: OutputKind, named: PathLike | None, workspace: PathLike | None) -> Path:
    if named is not None:
        return Path(named).expanduser()
    if exists(workspace):
        with Workspace.open(workspace) as opened:
            made = opened.db.outputs(kind)
        if made and made[-1].is_dir():
            return made[-1]
        if made:
            raise MemeforgeError(f"The latest {kind}, {made[-1]}, has been moved or deleted. Name the {kind}'s folder.")
    raise MemeforgeError(f"This workspace has no {kind} yet. Run `{_MADE_BY[kind]}`, or name a {kind}'s folder.")
