"""Each stage is a function from memes and settings to kept memes and drops."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """A stage's settings. Their defaults are written once, in pipelines/default.yaml."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
