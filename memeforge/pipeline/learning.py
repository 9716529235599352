"""Fine-tune, evaluate and predict: check the request, measure the pictures, then call on `training`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from memeforge.dataset.reader import Version
from memeforge.errors import MemeforgeError
from memeforge.files import require_free
from memeforge.measure.models import find_model
from memeforge.meme import TRAIN, VALIDATION, Drop, Label, Meme, names_in
from memeforge.pipeline.runner import Runner
from memeforge.pipeline.selection import with_captions
from memeforge.pipeline.settings import Pipeline
from memeforge.progress import log
from memeforge.training.examples import Examples, for_scoring, for_training
from memeforge.training.run import Run, trace_of
from memeforge.training.settings import TrainSettings

if TYPE_CHECKING:  # torch takes seconds to load, so it waits until a request is known to be sound
    from memeforge.measure.visual_tokens import VisualTokens
    from memeforge.training.batches import TokensOf


@dataclass(frozen=True)
class Evaluation:
    run: Path
    data: Path
    split: str
    rows: int
    scores: dict[str, float | None]
    baseline: dict[str, float | None]  # of always answering `baseline_labels`
    baseline_labels: tuple[str, ...]
    scored_against: str  # label, or weak_label where the split has no label
    unlabelled_rows: int
    missing_pictures: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Prediction:
    path: Path
    text: str | None
    label: Label | None  # None when the picture could not be read
    probabilities: dict[str, float]
    error: str | None = None


def finetune(version: Version, settings: TrainSettings, device: str, out: Path, runner: Runner) -> Run:
    require_free(out)
    examples, held_out = for_training(version), for_scoring(version, VALIDATION)

    from memeforge.measure.precision import choose_device
    from memeforge.measure.visual_tokens import VisualTokens
    from memeforge.training.fit import fit

    chosen = choose_device(device)
    init, encoder = (
        find_model(settings.init),
        VisualTokens(find_model(settings.encoder), settings.grid, chosen),
    )
    log.info(
        "%s has %d train rows with a label and %d with a weak label; %d have neither and are left out.",
        *(version.name, len(examples.memes) - examples.weak, examples.weak, examples.unlabelled),
    )
    if not held_out.memes:
        log.info("It has no labelled validation rows, so every epoch runs and the last is kept.")
    tokens_of = _visual_tokens(version, [*examples.memes, *held_out.memes], encoder, runner)
    return fit(version, examples, held_out, init, encoder, tokens_of, settings, out)


def data_of(run: Run) -> Version:
    folder = Path(os.path.relpath(run.folder.resolve() / run.record.data))
    if not folder.is_dir() or Version.open(folder).manifest.data_checksum != run.record.data_checksum:
        raise MemeforgeError(f"The version that {run.folder} was trained on is no longer at {folder}. Give --data.")
    return Version.open(folder)


def evaluate(run: Run, version: Version, split: str, device: str, runner: Runner) -> Evaluation:
    examples = _scorable(run, version, split)

    from memeforge.measure.precision import choose_device
    from memeforge.training.scoring import Scorer

    scorer = Scorer(run, choose_device(device))
    scores, baseline = scorer.scores(examples.memes, _visual_tokens(version, examples.memes, scorer.encoder(), runner))
    missing = version.manifest.missing_pictures.get(split, 0)
    chosen_here = split == VALIDATION and version.manifest.data_checksum == run.record.data_checksum
    notes = {
        f"{split} has no given labels: these scores show agreement with guesses.": examples.weak > 0,
        f"{missing:,} memes of {split} have no picture, and are not in these scores.": missing > 0,
        f"{examples.unlabelled:,} rows have no label, and are not in these scores.": examples.unlabelled > 0,
        f"AUROC needs both classes, and {split} has one.": None in scores.values(),
        "Training chose its settings on this split, so expect less on new memes.": chosen_here,
        "The model learned from these rows, so the scores say little about new memes.": split == TRAIN,
    }
    return Evaluation(
        run=run.folder,
        data=version.folder,
        split=split,
        rows=len(examples.memes),
        scores=scores,
        baseline=baseline,
        baseline_labels=run.record.commonest_labels,
        scored_against=examples.column,
        unlabelled_rows=examples.unlabelled,
        missing_pictures=missing,
        notes=tuple(note for note, applies in notes.items() if applies),
    )


def predict(
    run: Run, inputs: Sequence[Meme | Drop], pipeline: Pipeline, device: str, runner: Runner
) -> list[Prediction]:
    from memeforge.measure.precision import choose_device
    from memeforge.training.scoring import Scorer

    scorer = Scorer(run, choose_device(device))
    encoder = scorer.encoder()
    read = with_captions([item for item in inputs if isinstance(item, Meme)], pipeline, runner, encoder)
    drops = [*read.dropped, *(item for item in inputs if isinstance(item, Drop))]
    results = {drop.meme.id: Prediction(drop.meme.path, None, None, {}, drop.reason) for drop in drops}
    if read.kept:
        probabilities = scorer.probabilities(read.kept, runner.values(encoder))
        for meme, label, row in zip(read.kept, scorer.labels(probabilities), probabilities.tolist(), strict=True):
            results[meme.id] = Prediction(
                meme.path, meme.text, label, dict(zip(run.record.classes.names, row, strict=True))
            )
    return [results[meme_id] for meme_id in sorted(results)]


def _scorable(run: Run, version: Version, split: str) -> Examples:
    if split not in version.manifest.splits:
        raise MemeforgeError(
            f"{version.name} has no split {split}. Give --split one of: {', '.join(version.manifest.splits)}."
        )
    examples, known, theirs = for_scoring(version, split), run.record.classes, version.manifest.classes
    if not examples.memes:
        raise MemeforgeError(
            f"The {split} split of {version.name} has no labels to score against. Use `memeforge predict`."
        )
    names = {name for meme in examples.memes for name in names_in(meme.label)}
    if not names <= set(known.names) or known.multi_label != theirs.multi_label:
        raise MemeforgeError(
            f"{run.folder} is {known.task} over {known.listed()}, but {version.name} is {theirs.task} "
            f"over {theirs.listed()}. Give --data a version with the run's classes."
        )
    if split != TRAIN and (seen := run.trained_on().intersection(map(trace_of, examples.memes))):
        raise MemeforgeError(
            f"{run.folder} was trained on {len(seen):,} memes of the {split} split of {version.name}, "
            "so they are not held out. Score on a version from the same workspace."
        )
    return examples


def _visual_tokens(version: Version, memes: Sequence[Meme], encoder: "VisualTokens", runner: Runner) -> "TokensOf":
    pictures = version.pictures(dict.fromkeys(str(meme.split) for meme in memes))
    if failed := runner.measure({encoder: {meme.sha256 for meme in memes}}, pictures, "Encoding pictures"):
        raise MemeforgeError(f"{len(failed):,} pictures in {version.folder} do not decode. Build the version again.")
    return runner.values(encoder)
