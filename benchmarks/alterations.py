"""How often `memeforge dedupe` keeps a meme apart from the same meme with one small, telling change.

    python benchmarks/alterations.py CORPUS OUT [--seed N]

CORPUS is as for ocr.py. The images are drawn into OUT, once. Each altered meme is also shrunk and recompressed.
Even and odd seeds share no meme. The emoji come from Debian's fonts-noto-color-emoji.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

import numpy as np
from drawing import font
from PIL import Image, ImageDraw, ImageFilter, ImageOps

import memeforge

MEMES = 60
EMOJI = "🍕🌹🐌⭐🐢🐒🐷🍌🐀🤡👃🌈"


def emoji(character, side):
    canvas = Image.new("RGBA", (136, 128))
    ImageDraw.Draw(canvas).text((0, 0), character, font=font("NotoColorEmoji.ttf", 109), embedded_color=True)
    return canvas.resize((round(side), round(side)), Image.Resampling.LANCZOS)


def somewhere(image, chance):
    """Away from the edges, where a logo could not be told from a symbol."""
    return tuple(round(side * chance.uniform(0.2, 0.72)) for side in image.size)


def headed(image, character):
    size = image.width / 18
    result = ImageOps.expand(image, (0, round(2.2 * size), 0, 0), "white")
    face, text = font("LiberationSans-Regular.ttf", size), "my new neighbour is a "
    ImageDraw.Draw(result).text((size / 2, size / 2), text, "black", face)
    drawn = emoji(character, 1.2 * size)
    result.paste(drawn, (round(size / 2 + face.getlength(text)), round(size / 2)), drawn)
    return result


def swapped_emoji(image, chance):
    return tuple(headed(image, character) for character in chance.sample(EMOJI, 2))


def added_emoji(image, chance):
    altered, drawn = image.copy(), emoji(chance.choice(EMOJI), image.width * chance.uniform(0.06, 0.12))
    altered.paste(drawn, somewhere(image, chance), drawn)
    return image, altered


def written(image, characters, chance):
    altered, face = image.copy(), font("DejaVuSans-Bold.ttf", image.width * chance.uniform(0.06, 0.12))
    fill, outline = chance.choice([("white", "black"), ("black", "white"), ("yellow", "black"), ("red", "white")])
    ImageDraw.Draw(altered).text(
        somewhere(image, chance), chance.choice(characters), fill, face, stroke_width=1, stroke_fill=outline
    )
    return image, altered


def lone_digit(image, chance):
    return written(image, "0123456789", chance)


def small_symbol(image, chance):
    return written(image, "★✖♥☂♛→", chance)


def patched(image, changed, chance):
    (left, top), side = somewhere(image, chance), min(image.size) * chance.uniform(0.1, 0.18)
    mask = Image.new("L", image.size)
    ImageDraw.Draw(mask).ellipse((left - side, top - side, left + side, top + side), 255)
    return image, Image.composite(changed, image, mask.filter(ImageFilter.GaussianBlur(side / 12)))


def recoloured(image, chance):
    colour = chance.choice(["green", "blue", "orange", "magenta"])
    return patched(image, ImageOps.colorize(image.convert("L"), "black", "white", colour), chance)


def shaded(image, chance):
    shades = np.asarray(image, float)
    changed = shades * 0.4 if shades.mean() > 110 else 255 - (255 - shades) * 0.5
    return patched(image, Image.fromarray(changed.astype(np.uint8)), chance)


ALTERATIONS = (swapped_emoji, added_emoji, lone_digit, small_symbol, recoloured, shaded)


def draw(corpus, out, seed):
    """Each meme gets one alteration."""
    chance = random.Random(seed)
    out.mkdir(parents=True)
    paths = chance.sample(sorted((corpus / "images").iterdir())[seed % 2 :: 2], MEMES * len(ALTERATIONS))
    for number, path in enumerate(paths):
        alter = ALTERATIONS[number % len(ALTERATIONS)]
        before, after = alter(Image.open(path).convert("RGB"), chance)
        before.save(out / f"{alter.__name__}-{number}--before.jpg", quality=92)
        ImageOps.scale(after, chance.uniform(0.7, 1)).save(out / f"{alter.__name__}-{number}--after.jpg", quality=75)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if not arguments.out.exists():
        draw(arguments.corpus, arguments.out, arguments.seed)
    groups = [
        [path.name for path in (group.keep, *group.duplicates)] for group in memeforge.dedupe(arguments.out).groups
    ]
    stems = Counter((number, name.partition("--")[0]) for number, group in enumerate(groups) for name in group)
    merged = Counter(stem.partition("-")[0] for (_, stem), count in stems.items() if count == 2)
    for alter in ALTERATIONS:
        print(f"{alter.__name__}: {MEMES - merged[alter.__name__]} of {MEMES} kept apart")


if __name__ == "__main__":
    main()
