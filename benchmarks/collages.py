"""Large images made of small ones. Scaling a photograph up would make it easier to code."""

from pathlib import Path

from PIL import Image

_SIDE = 512


def collage(photos: list[Path], size: tuple[int, int]) -> Image.Image:
    canvas = Image.new("RGB", size)
    places = [(x, y) for y in range(0, size[1], _SIDE) for x in range(0, size[0], _SIDE)]
    for index, place in enumerate(places):
        canvas.paste(Image.open(photos[index % len(photos)]), place)
    return canvas
