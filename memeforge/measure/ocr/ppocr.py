"""PP-OCRv6, from the model files that rapidocr ships, run directly on OpenVINO and tuned for captions."""

import math
from collections.abc import Iterator
from importlib.metadata import distribution
from typing import Any

import cv2
import numpy as np
import openvino as ov
import openvino.opset13 as ops
from numpy.typing import NDArray
from PIL import Image

from memeforge.measure.ocr.lines import Line
from memeforge.measure.runtime import CpuModel, taking_pixels

Pixels = NDArray[np.uint8]
Corners = NDArray[np.float32]

_DETECTION_AREA = 384**2  # captions are large: more pixels cost time and find no more words
_MAX_DETECTION_SIDE = 4096
_TEXT_PIXEL = 0.3
_MIN_BOX_SCORE = 0.65
_UNCLIP = 1.6  # the detector marks a shrunken core of each line
_LINE_HEIGHT = 48
_MAX_LINE_WIDTH = 3200
_WIDTH_STEP = 64  # few distinct widths let OpenVINO reuse its kernels
_SQUEEZE = 0.85  # narrower lines read faster; below 0.8, letters are lost


class PPOcr:
    def __init__(self, workers: int) -> None:
        recogniser = _read_model("rec")
        self._alphabet = ["", *recogniser.get_rt_info()["framework"]["character"].value.splitlines(), " "]
        self._detect = CpuModel(_read_model("det"), workers)
        self._recognise = CpuModel(_keeping_best_class(recogniser), workers)

    def __call__(self, picture: Image.Image) -> list[Line]:
        pixels = cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2BGR)
        lines = (self._read_line(pixels, corners) for corners in self._find_lines(pixels))
        return [line for line in lines if line is not None]

    def _find_lines(self, pixels: Pixels) -> Iterator[Corners]:
        height, width = pixels.shape[:2]
        scale = math.sqrt(_DETECTION_AREA / (width * height))
        size = [min(max(32, round(side * scale / 32) * 32), _MAX_DETECTION_SIDE) for side in (width, height)]
        scores = self._detect(_resized(pixels, *size))[0][0]
        mask = cv2.dilate((scores > _TEXT_PIXEL).astype(np.uint8), np.ones((2, 2), np.uint8))
        to_picture = np.array([width / size[0], height / size[1]], np.float32)
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            centre, (across, down), angle = cv2.minAreaRect(contour)
            if min(across, down) < 3 or _mean_inside(scores, contour) < _MIN_BOX_SCORE:
                continue
            margin = _UNCLIP * across * down / (across + down)
            corners = cv2.boxPoints((centre, (across + margin, down + margin), angle))
            yield _clockwise(corners) * to_picture

    def _read_line(self, pixels: Pixels, corners: Corners) -> Line | None:
        scores, classes = (output[:, 0] for output in self._recognise(_line_strip(pixels, corners)))
        emitted = (classes != 0) & (np.diff(classes, prepend=0) != 0)  # CTC: skip blanks and repeats
        text = "".join(self._alphabet[index] for index in classes[emitted]).strip()
        if not text:
            return None
        inside = np.clip(corners.round(), 0, pixels.shape[1::-1]).astype(int).tolist()
        return Line(text, round(float(scores[emitted].mean()), 4), tuple((x, y) for x, y in inside))


def _read_model(task: str) -> Any:
    # Importing rapidocr is slow and only its files are needed.
    path = distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{task}_small.onnx")
    return taking_pixels(ov.Core().read_model(str(path)), [127.5] * 3, [127.5] * 3)


def _keeping_best_class(model: Any) -> Any:
    """Return one class and its score for each column, not all 18,710 scores."""
    best = ops.topk(model.get_results()[0].input_value(0), 1, -1, "max", "none")
    return ov.Model(best.outputs(), model.get_parameters())


def _resized(pixels: Pixels, width: int, height: int) -> Pixels:
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:  # halving avoids aliasing cheaply
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
    resized: Pixels = cv2.resize(pixels, (width, height))
    return resized


def _mean_inside(scores: NDArray[np.float32], contour: NDArray[np.int32]) -> float:
    left, top, width, height = cv2.boundingRect(contour)
    mask = np.zeros((height, width), np.uint8)
    cv2.fillPoly(mask, [contour], 1, offset=(-left, -top))
    return float(cv2.mean(scores[top : top + height, left : left + width], mask)[0])


def _clockwise(corners: Corners) -> Corners:
    left, right = (sorted(side, key=lambda p: p[1]) for side in np.split(corners[corners[:, 0].argsort()], 2))
    return np.array([left[0], right[0], right[1], left[1]])


def _line_strip(pixels: Pixels, corners: Corners) -> Pixels:
    """Cut a line from the full picture, level, 48 pixels high and only as wide as it needs."""
    width, height = (max(1, round(math.dist(corners[0], corners[far]))) for far in (1, 3))
    target = np.array([[0, 0], [width, 0], [0, height]], np.float32)
    level = cv2.getAffineTransform(corners[[0, 1, 3]], target)
    strip = cv2.warpAffine(pixels, level, (width, height), borderMode=cv2.BORDER_REPLICATE)
    if height >= 2 * width:  # text that runs down the page
        strip, width, height = cv2.rotate(strip, cv2.ROTATE_90_COUNTERCLOCKWISE), height, width
    steps = math.ceil(_SQUEEZE * _LINE_HEIGHT * width / height / _WIDTH_STEP)
    return _resized(strip, min(steps * _WIDTH_STEP, _MAX_LINE_WIDTH), _LINE_HEIGHT)
