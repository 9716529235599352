"""The dataset card: a YAML header for `datasets` and the Hub, and a page for people."""

from pathlib import Path
from typing import Any

import yaml

from memeforge.dataset.manifest import Manifest
from memeforge.templates import render


def write_card(path: Path, manifest: Manifest, features: Any) -> None:
    import pandas as pd

    counts = pd.DataFrame({name: split.classes for name, split in manifest.splits.items()})
    balance = counts.reindex(manifest.classes.names).fillna(0).astype(int)
    body = render("dataset.md.jinja", m=manifest, balance=list(balance.itertuples(name=None)))
    header = yaml.safe_dump(_header(manifest, features), sort_keys=False, allow_unicode=True)
    path.write_bytes(f"---\n{header}---\n{body}".encode())


def _header(manifest: Manifest, features: Any) -> dict[str, Any]:
    from datasets import DatasetInfo
    from datasets.info import DatasetInfosDict
    from huggingface_hub import DatasetCardData

    described = DatasetCardData()
    DatasetInfosDict(default=DatasetInfo(features=features)).to_dataset_card_data(described)
    splits = manifest.splits.items()
    return {
        "license": "other",
        "license_name": "per-source",
        "tags": ["not-for-all-audiences", "memes", "memeforge"],
        "configs": [
            {
                "config_name": "default",
                "data_files": [{"split": name, "path": f"data/{name}-*"} for name, _ in splits],
            }
        ],
        "dataset_info": {
            # `datasets` keys its cache on this header, and would serve another version's rows without the checksum.
            "description": f"A memeforge dataset with data checksum {manifest.data_checksum}.",
            "features": described["dataset_info"]["features"],
            "splits": [{"name": name, "num_examples": s.rows, "num_bytes": s.num_bytes} for name, s in splits],
        },
    }
