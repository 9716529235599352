"""Build clean, versioned meme datasets and train detectors of hateful content on them."""

import os
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# These libraries call home when imported or used. Child processes inherit the opt-outs.
os.environ.update(
    OPENVINO_TELEMETRY_OPTOUT="1",
    NO_ALBUMENTATIONS_UPDATE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    RAY_USAGE_STATS_ENABLED="0",
)

__all__ = [
    "MemeforgeError",
    "add",
    "augment",
    "build",
    "clean",
    "compare",
    "dedupe",
    "diff",
    "evaluate",
    "explain",
    "export",
    "export_decisions",
    "filter",
    "finetune",
    "import_decisions",
    "ocr",
    "open_review",
    "predict",
    "publish",
    "remove",
    "scrape",
    "status",
    "suspects",
    "verify",
]

if TYPE_CHECKING:
    from memeforge.api import (
        add,
        augment,
        build,
        clean,
        compare,
        dedupe,
        diff,
        evaluate,
        explain,
        export,
        export_decisions,
        filter,
        finetune,
        import_decisions,
        ocr,
        open_review,
        predict,
        publish,
        remove,
        scrape,
        status,
        suspects,
        verify,
    )
    from memeforge.errors import MemeforgeError
else:

    def __getattr__(name: str) -> object:
        # Loading the API on first use keeps `memeforge --help` quick.
        if name not in __all__:
            raise AttributeError(f"module 'memeforge' has no attribute {name!r}")
        from memeforge import api

        return getattr(api, name)
