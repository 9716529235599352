"""Train models and use them."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from memeforge.api.common import PathLike, Paths, as_paths, borrowed_runner, named_or_latest, runner_with
from memeforge.files import first_free
from memeforge.sources.importers.listing import split_name
from memeforge.sources.importers.loose import loose_memes
from memeforge.training.settings import TrainSettings
from memeforge.workspace import Workspace

if TYPE_CHECKING:
    from memeforge.pipeline.learning import Evaluation, Prediction
    from memeforge.training.run import Run


def finetune(
    model: str = TrainSettings.model,
    *,
    data: PathLike | None = None,
    out: PathLike | None = None,
    init: PathLike = TrainSettings.init,
    encoder: PathLike = TrainSettings.encoder,
    grid: int = TrainSettings.grid,
    max_text_tokens: int = TrainSettings.max_text_tokens,
    epochs: int = TrainSettings.epochs,
    patience: int = TrainSettings.patience,
    batch_size: int = TrainSettings.batch_size,
    learning_rate: float = TrainSettings.learning_rate,
    seed: int = TrainSettings.seed,
    device: str = "auto",
    workspace: PathLike | None = None,
) -> "Run":
    """Fine-tune on a version, by default the latest, and save the epoch that validates best."""
    from memeforge.dataset.reader import Version
    from memeforge.pipeline import learning

    settings = TrainSettings(
        model,
        str(init),
        str(encoder),
        grid,
        max_text_tokens,
        epochs,
        patience,
        batch_size,
        learning_rate,
        seed,
    )
    version = Version.open(named_or_latest("version", data, workspace)).checked()
    folder = first_free(f"runs/{model}-{{}}") if out is None else Path(out).expanduser()
    with Workspace.open(workspace) as opened:
        run = learning.finetune(version, settings, device, folder, runner_with(opened.cache, None))
        opened.db.record_output("run", folder, version.manifest.data_checksum)
    return run


def evaluate(
    run: PathLike | None = None,
    *,
    split: str = "validation",
    data: PathLike | None = None,
    device: str = "auto",
    workspace: PathLike | None = None,
) -> "Evaluation":
    """Score a run, by default the latest, on a split of the version that it was trained on or of `data`."""
    from memeforge.dataset.reader import Version
    from memeforge.pipeline import learning
    from memeforge.training.run import Run

    opened = Run.open(named_or_latest("run", run, workspace))
    version = learning.data_of(opened) if data is None else Version.open(Path(data).expanduser())
    with borrowed_runner(workspace) as runner:
        return learning.evaluate(opened, version.checked(), split_name(split), device, runner)


def predict(
    run: PathLike,
    paths: Paths,
    *,
    pipeline: PathLike = "default",
    overrides: Mapping[str, object] | None = None,
    device: str = "auto",
    workspace: PathLike | None = None,
) -> "list[Prediction]":
    """Classify pictures, folders or manifests. Captions that are not given are read by OCR."""
    from memeforge.pipeline import learning
    from memeforge.pipeline.settings import load_pipeline
    from memeforge.training.run import Run

    opened, settings = Run.open(Path(run).expanduser()), load_pipeline(pipeline, overrides)
    with borrowed_runner(workspace) as runner:
        return learning.predict(opened, loose_memes(as_paths(paths)), settings, device, runner)
