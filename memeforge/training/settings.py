"""What a training run can be told. Importing this loads no library."""

from dataclasses import dataclass

from memeforge.errors import MemeforgeError

MODELS = ("visualbert",)
BERT = "google-bert/bert-base-uncased"


@dataclass(frozen=True)
class TrainSettings:
    model: str = MODELS[0]
    init: str = BERT
    encoder: str = "google/siglip-base-patch16-224"
    grid: int = 4
    max_text_tokens: int = 128
    epochs: int = 5
    patience: int = 2
    batch_size: int = 16
    learning_rate: float = 5e-5
    seed: int = 0

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise MemeforgeError(f"There is no model {self.model}. Choose from: {', '.join(MODELS)}.")
        limits = {
            "grid": (1, 7),
            "max_text_tokens": (8, 512),
            "epochs": (1, 10_000),
            "patience": (1, 10_000),
            "batch_size": (1, 65_536),
            "learning_rate": (1e-9, 1),
            "seed": (0, 2**32 - 1),
        }
        for name, (least, most) in limits.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise MemeforgeError(f"--{name.replace('_', '-')} is {value}, but must be from {least} to {most}.")
