"""What a training run can be told, and each model's usual settings. Importing this loads no torch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from memeforge.errors import MemeforgeError

BERT = "google-bert/bert-base-uncased"
SIGLIP = "google/siglip-base-patch16-224"
USUAL_GRID = 4

Loss = Literal["cross-entropy", "focal", "identity"]


class TrainOptions(TypedDict, total=False):
    """What a caller may change. docs/training.md describes each."""

    init: str | Path
    encoder: str | Path
    features: str | Path
    grid: int
    frozen_text: bool
    freeze: int
    max_text_tokens: int
    epochs: int
    patience: int
    batch_size: int
    accumulate: int
    learning_rate: float
    warm_up: float
    loss: Loss
    gamma: float
    alpha: float
    identities: str | Path
    weak_weight: float
    seed: int


class TrainSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: str
    init: str | None = BERT
    encoder: str | None = SIGLIP
    features: str | None = None
    grid: int = Field(USUAL_GRID, ge=0, le=7)
    frozen_text: bool = False
    freeze: int = Field(0, ge=0)
    max_text_tokens: int = Field(128, ge=8, le=512)
    epochs: int = Field(5, ge=1, le=10_000)
    patience: int = Field(2, ge=1)
    batch_size: int = Field(16, ge=1)
    accumulate: int = Field(1, ge=1)
    learning_rate: float = Field(5e-5, gt=0, le=1)
    warm_up: float = Field(0.1, ge=0, lt=1)  # a share of all steps, so that a small dataset gets out of it
    loss: Loss = "cross-entropy"
    gamma: float = Field(2, ge=0)
    alpha: float = Field(1, gt=0)
    identities: str | None = None
    weak_weight: float = Field(1, ge=0, le=1)
    seed: int = Field(0, ge=0, lt=2**32)

    @property
    def text_input(self) -> Literal["tokens", "features"] | None:
        return None if self.model == "image" else "features" if self.frozen_text else "tokens"


_ON_FROZEN_FEATURES = {"epochs": 16, "patience": 16, "batch_size": 64, "learning_rate": 3e-4}
_POOLED = {"grid": 0}
MODELS: dict[str, dict[str, Any]] = {
    "visualbert": {},
    "vilbert": {"learning_rate": 2e-5},
    "lxmert": {"learning_rate": 2e-5},
    "mmbt": {},
    "mmf-transformer": _POOLED,
    "concat": _POOLED,
    "late-fusion": _POOLED,
    "text": {"encoder": None},
    "image": {**_POOLED, **_ON_FROZEN_FEATURES, "init": None},
    "align": {**_POOLED, **_ON_FROZEN_FEATURES, "init": None, "frozen_text": True},
}
_CAN_FREEZE_TEXT = ("text", "concat", "late-fusion", "align")
_NO_USE_FOR = {
    "text": ("encoder", "features", "grid"),
    "image": ("init", "freeze", "grid"),
    "align": ("init", "freeze", "grid", "features", "frozen_text"),
    "concat": ("grid",),
    "late-fusion": ("grid",),
}


def unused_by(model: str) -> tuple[str, ...]:
    return (*_NO_USE_FOR.get(model, ()), *(() if model in _CAN_FREEZE_TEXT else ("frozen_text",)))


def settings_for(model: str, options: Mapping[str, object]) -> TrainSettings:
    if model not in MODELS:
        raise MemeforgeError(f"There is no model {model}. Choose from: {', '.join(MODELS)}.")
    given = {
        name: str(value) if isinstance(value, Path) else value for name, value in options.items() if value is not None
    }
    if unknown := [name for name in given if name not in TrainOptions.__annotations__]:
        raise MemeforgeError(
            f"There is no option {unknown[0]}. The options are: {', '.join(TrainOptions.__annotations__)}."
        )
    if unused := [name for name in unused_by(model) if name in given]:
        raise MemeforgeError(f"The {model} model has no use for {_flag(unused[0])}. Leave it out.")
    usual = MODELS[model] | (_ON_FROZEN_FEATURES if given.get("frozen_text") else {})
    replaced = {"encoder": None} if "features" in given else {}
    try:
        return TrainSettings.model_validate({**usual, **given, **replaced, "model": model})
    except ValidationError as error:
        first = error.errors()[0]
        rule = first["msg"].replace("Input", "it")
        raise MemeforgeError(f"{_flag(str(first['loc'][0]))} is {first['input']}, but {rule}.") from error


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
