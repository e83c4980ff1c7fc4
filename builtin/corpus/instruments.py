"""Made-up 16-bit images: a photograph's shapes, with an instrument's blur, noise and field."""

import numpy as np
from PIL import Image
from scipy import ndimage


def measured(photo: Image.Image, rng: np.random.Generator) -> np.ndarray:
    light = (np.asarray(photo.convert("RGB")) / 255) ** rng.uniform(1, 3)
    light = light if rng.random() < 0.2 else light.mean(2, keepdims=True)
    zoom = rng.choice([1, 1, 1, 1.5, 2])
    side = int(len(light) / zoom)
    light = ndimage.gaussian_filter(light[:side, :side], (*[rng.uniform(0.5, 3)] * 2, 0))
    if rng.random() < 0.4:  # A body, with air around it.
        outline = ndimage.gaussian_filter(light.mean(2), 12)
        light *= ndimage.gaussian_filter(1.0 * (outline > np.median(outline)), 1.5)[..., None]
    peak = 2 ** rng.uniform(5, 16)
    if rng.random() < 0.4:  # Counted photons.
        each = max(1, peak / 2 ** rng.uniform(5, 16))
        signal = rng.poisson(light * peak / each) * each
    else:
        signal = rng.normal(light * peak, max(0.5, peak / 2 ** rng.uniform(5, 11)))
        signal = np.abs(signal) if rng.random() < 0.5 else signal + peak / 50
    signal = ndimage.gaussian_filter(signal * 1.0, (*[rng.choice([0, 0, 0.5, 0.8, 1.2])] * 2, 0))
    signal = ndimage.zoom(signal, (zoom, zoom, 1), order=rng.choice([1, 3]))
    if rng.random() < 0.3:
        place = np.linspace(-1, 1, len(signal))
        signal *= (np.hypot(place, place[:, None]) < 1)[..., None]
    return np.asarray(signal.round().clip(0, 65535), np.uint16)
