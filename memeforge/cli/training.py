"""finetune and compare."""

import os
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

import memeforge
from memeforge.cli.options import Device, Json, Workspace, overrides, passed_on
from memeforge.cli.output import Output, brief, span, tally

_MODELS = "visualbert, vilbert, lxmert, mmbt, mmf-transformer, concat, late-fusion, text, image or align"


def finetune(
    context: typer.Context,
    model: Annotated[str, typer.Argument(help=f"{_MODELS}.")] = "visualbert",
    data: Annotated[
        str | None, typer.Option(help="The version, or hf://datasets/OWNER/NAME@TAG. Default: the latest.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The run's folder. Default: runs/MODEL-1, -2...")] = None,
    init: Annotated[str | None, typer.Option(help="A checkpoint or an earlier run. Default: BERT-base.")] = None,
    encoder: Annotated[str | None, typer.Option(help="A frozen SigLIP, CLIP or timm CNN. Default: SigLIP.")] = None,
    features: Annotated[Path | None, typer.Option(help="A folder of .npy region features, for --encoder.")] = None,
    grid: Annotated[int | None, typer.Option(help="Visual tokens along each side; 0 for one pooled token.")] = None,
    frozen_text: Annotated[bool | None, typer.Option("--frozen-text", help="Learn from cached text vectors.")] = None,
    freeze: Annotated[int | None, typer.Option(help="Early text layers to leave as they are.")] = None,
    max_text_tokens: Annotated[int | None, typer.Option(help="Longer captions are cut. Default: 128.")] = None,
    epochs: Annotated[int | None, typer.Option(help="At most this many.")] = None,
    patience: Annotated[int | None, typer.Option(help="Stop after this many epochs without gain.")] = None,
    batch_size: Annotated[int | None, typer.Option(help="Over all processes.")] = None,
    accumulate: Annotated[int | None, typer.Option(help="Batches to one update.")] = None,
    learning_rate: Annotated[float | None, typer.Option("--learning-rate", "--lr")] = None,
    warm_up: Annotated[float | None, typer.Option(help="A share of all steps. Default: 0.1.")] = None,
    loss: Annotated[str | None, typer.Option(help="cross-entropy (the default), focal or identity.")] = None,
    gamma: Annotated[float | None, typer.Option(help="Of the focal loss. Default: 2.")] = None,
    alpha: Annotated[float | None, typer.Option(help="The focal loss's weight for positives. Default: 1.")] = None,
    identities: Annotated[Path | None, typer.Option(help="The identity loss's YAML file of terms.")] = None,
    weak_weight: Annotated[float | None, typer.Option(help="What a weak label counts for, from 0 to 1.")] = None,
    seed: int | None = None,
    device: Device = "auto",
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Train a model on a version. After an interruption, the same command resumes."""
    run = memeforge.finetune(**passed_on(context))
    if os.environ.get("RANK", "0") != "0":  # one of several processes reports
        return
    output, record = Output(as_json), run.record
    output.record({"path": run.folder, **record.model_dump()})
    if record.validation:
        output.table(["score", f"validation ({record.validated_against})"], record.validation.items())
    output.say(
        f"Saved epoch {record.best_epoch} of {record.epochs_run} to {run.folder}, "
        f"trained on {record.labelled_rows:,} rows with a label and {record.weak_rows:,} with a weak label.",
        f"Next: memeforge evaluate {shlex.quote(str(run.folder))}",
    )


def compare(
    versions: Annotated[list[str], typer.Argument(help="Each is set against the first.")],
    model: Annotated[list[str] | None, typer.Option(help=f"{_MODELS}. May be repeated. Default: align.")] = None,
    seeds: Annotated[int, typer.Option(help="Runs of each model on each version.")] = 3,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="An option of finetune, as in epochs=3.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Default: comparisons/V1-V2.")] = None,
    device: Device = "auto",
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Did the new data help? With one version and several models: which is best?"""
    options: dict[str, Any] = {key.replace("-", "_"): value for key, value in overrides(settings).items()}
    if own := sorted(options.keys() & {"versions", "models", "seeds", "out", "device", "workspace"}):
        raise memeforge.MemeforgeError(f"--set is for training options. {own[0]} has an option of its own.")
    models = [name.strip() for names in model or ["align"] for name in names.split(",")]
    result = memeforge.compare(
        versions, models=models, seeds=seeds, out=out, device=device, workspace=workspace, **options
    )
    output = Output(as_json)
    output.record(result)
    for changed in result.changes:
        output.say(f"{changed.version} against the first. Rows: {tally(changed.rows) or 'the same'}.")
        output.say(
            *(f"  {change.id}: {brief(change.before)} -> {brief(change.after)}" for change in changed.settings), ""
        )
    output.table(
        ["version", "model", result.score, "interval", "seeds"],
        [
            (r.version, r.model, r.mean, span(r.interval), " ".join(f"{x:.3f}" for x in r.by_seed))
            for r in result.results
        ],
    )
    output.table(
        ["model", "from", "to", "change", "interval", "verdict"],
        [(d.model, d.before, d.after, d.change, span(d.interval), d.verdict) for d in result.differences],
    )
    output.say(f"On {result.rows:,} {result.split} memes, where the constant answer scores {result.baseline:.4f}.")
    output.say(*result.notes, f"The plot and the runs are in {result.path}.")
