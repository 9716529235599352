"""Load a transformers model from files that are already on disk."""

from typing import Any

from transformers.utils import logging

from memeforge.measure.models import ModelFiles


def load_pretrained(model_class: Any, model: ModelFiles, **options: Any) -> tuple[Any, set[str]]:
    """Return the model and the names of the weights that the files did not fill."""
    # Loading part of a checkpoint is intended here, and callers check what is missing.
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        loaded, info = model_class.from_pretrained(model.folder, output_loading_info=True, **options)
    finally:
        logging.set_verbosity(verbosity)
    return loaded, {*info["missing_keys"], *(mismatch[0] for mismatch in info["mismatched_keys"])}
