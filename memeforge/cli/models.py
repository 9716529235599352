"""finetune, evaluate and predict."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import memeforge
from memeforge.cli.options import Device, Engine, Json, Pipeline, Set, Workspace, overrides
from memeforge.cli.output import Output, as_dict
from memeforge.errors import MemeforgeError
from memeforge.meme import names_in
from memeforge.training.settings import TrainSettings as Defaults

if TYPE_CHECKING:
    from memeforge.pipeline.learning import Evaluation, Prediction


def finetune(
    model: Annotated[str, typer.Argument(help="The architecture: visualbert.")] = Defaults.model,
    data: Annotated[Path | None, typer.Option(help="The version. Default: the latest build.")] = None,
    out: Annotated[Path | None, typer.Option(help="The run's folder. Default: runs/visualbert-1, -2...")] = None,
    init: Annotated[str, typer.Option(help="A BERT or VisualBERT checkpoint: a name or a folder.")] = Defaults.init,
    encoder: Annotated[str, typer.Option(help="The frozen SigLIP model or timm CNN.")] = Defaults.encoder,
    grid: Annotated[int, typer.Option(help="Visual tokens along each side.")] = Defaults.grid,
    max_text_tokens: Annotated[int, typer.Option(help="Longer captions are cut.")] = Defaults.max_text_tokens,
    epochs: Annotated[int, typer.Option(help="At most this many.")] = Defaults.epochs,
    patience: Annotated[int, typer.Option(help="Stop after this many epochs without gain.")] = Defaults.patience,
    batch_size: int = Defaults.batch_size,
    learning_rate: Annotated[float, typer.Option("--learning-rate", "--lr")] = Defaults.learning_rate,
    seed: int = Defaults.seed,
    device: Device = "auto",
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Fine-tune VisualBERT on a version."""
    run = memeforge.finetune(
        model,
        data=data,
        out=out,
        init=init,
        encoder=encoder,
        grid=grid,
        max_text_tokens=max_text_tokens,
        epochs=epochs,
        patience=patience,
        batch_size=batch_size,
        learning_rate=learning_rate,
        seed=seed,
        device=device,
        workspace=workspace,
    )
    output, record = Output(as_json), run.record
    output.record({"path": run.folder, **record.model_dump()})
    if record.validation:
        output.table(["score", f"validation ({record.validated_against})"], record.validation.items())
    output.say(
        f"Saved epoch {record.best_epoch} of {record.epochs_run} to {run.folder}, "
        f"trained on {record.labelled_rows:,} rows with a label and {record.weak_rows:,} with a weak label.",
        f"Next: memeforge evaluate {shlex.quote(str(run.folder))}",
    )


def evaluate(
    run: Annotated[Path | None, typer.Argument(help="The run's folder. Default: the latest.")] = None,
    split: str = "validation",
    data: Annotated[Path | None, typer.Option(help="The version. Default: the one that it was trained on.")] = None,
    device: Device = "auto",
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Score a run, beside always giving the commonest answer."""
    result = memeforge.evaluate(run, split=split, data=data, device=device, workspace=workspace)
    output, details = Output(as_json), as_dict(result)
    output.record({**details.pop("scores"), **details})
    output.say(f"{result.run} on {result.rows:,} {result.split} memes of {result.data}:")
    show_evaluation(output, result)


def show_evaluation(output: Output, result: "Evaluation") -> None:
    rows = [(name, value, result.baseline[name]) for name, value in result.scores.items()]
    output.table(["score", "model", "baseline"], rows)
    output.say(f"The baseline always answers: {', '.join(result.baseline_labels)}.", *result.notes)


def predict(
    run: Annotated[Path, typer.Argument(help="The run's folder.")],
    paths: Annotated[list[Path], typer.Argument(help="Pictures, folders or manifests.")],
    pipeline: Pipeline = "default",
    settings: Set = None,
    engine: Engine = None,
    device: Device = "auto",
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Classify memes, reading their captions by OCR."""
    predictions = memeforge.predict(
        run,
        paths,
        pipeline=pipeline,
        overrides=overrides(settings, engine),
        device=device,
        workspace=workspace,
    )
    output = Output(as_json)
    for prediction in predictions:
        output.item(prediction, f"{prediction.path}: {describe(prediction)}")
    if all(prediction.error for prediction in predictions):
        raise MemeforgeError("None of the pictures could be read.")


def describe(prediction: "Prediction") -> str:
    if prediction.error:
        return f"not read ({prediction.error})"
    names = names_in(prediction.label)
    return ", ".join(f"{name} ({prediction.probabilities[name]:.2f})" for name in names) or "no label"
