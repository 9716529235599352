"""The folder where memeforge keeps what it has collected and measured."""

import os
from pathlib import Path
from typing import Self

from memeforge.errors import MemeforgeError
from memeforge.files import is_free
from memeforge.workspace.cache import Cache
from memeforge.workspace.database import Database
from memeforge.workspace.store import ImageStore

FOLDER_NAME = ".memeforge"
_DATABASE = "workspace.sqlite"


class Workspace:
    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self.root = root.resolve()
        self.store = ImageStore(self.root / "images")
        self.db = Database(self.root / _DATABASE, self.store)
        self.cache = Cache(self.root / "cache.sqlite")
        if not (root / ".gitignore").exists():
            (root / ".gitignore").write_text("*\n")

    @classmethod
    def open(cls, named: Path | str | None = None) -> Self:
        """Open the workspace, making it on first use."""
        return cls(locate(named))

    @classmethod
    def existing(cls, named: Path | str | None = None) -> Self:
        if not exists(named):
            raise MemeforgeError(
                "There are no memes here yet. Collect some with `memeforge add PATH` "
                'or `memeforge scrape --query "sarcasm memes"`.'
            )
        return cls.open(named)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()
        self.cache.close()


def exists(named: Path | str | None = None) -> bool:
    return (locate(named) / _DATABASE).exists()


def locate(named: Path | str | None = None) -> Path:
    if named := named or os.environ.get("MEMEFORGE_WORKSPACE"):
        folder = Path(named).expanduser()
        # A folder with other files in it gets a workspace inside, and is not taken over.
        ours = folder.name == FOLDER_NAME or is_free(folder) or (folder / _DATABASE).exists()
        return folder if ours else folder / FOLDER_NAME
    here = Path.cwd()
    return next((p / FOLDER_NAME for p in (here, *here.parents) if (p / FOLDER_NAME).is_dir()), here / FOLDER_NAME)
