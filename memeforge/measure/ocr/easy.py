"""EasyOCR, on a GPU where it finds one."""

import threading

import easyocr
import numpy as np
from PIL import Image

from memeforge.errors import MemeforgeError
from memeforge.measure.ocr.lines import Line


class EasyOcr:
    def __init__(self) -> None:
        self._one_at_a_time = threading.Lock()  # torch already uses every core
        try:
            self._reader = easyocr.Reader(["en"], verbose=False)
        except OSError as error:
            raise MemeforgeError(
                f"EasyOCR's weights could not be downloaded ({error}). Put craft_mlt_25k.pth and "
                "english_g2.pth in FOLDER/model and set EASYOCR_MODULE_PATH=FOLDER, or use --engine ppocr."
            ) from error

    def __call__(self, picture: Image.Image) -> list[Line]:
        with self._one_at_a_time:
            found = self._reader.readtext(np.asarray(picture))
        return [
            Line(text.strip(), round(float(confidence), 4), tuple((int(x), int(y)) for x, y in box))
            for box, text, confidence in found
            if text.strip()
        ]
