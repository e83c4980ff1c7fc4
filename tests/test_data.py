import bz2
import gzip
import io
import lzma
import os
import struct
import tracemalloc

import numpy as np
import pytest
import zstandard

from fewbits import FewbitsError, params
from fewbits.data import image_splitting as images_module
from fewbits.data.image_files import read_images
from fewbits.data.parts import PARTS
from fewbits.image.splitting import split as split_images
from fewbits.settings import Split
from fewbits.text.splitting import split as split_text
from tests.samples import DIGITS, PLAYS, ROOT, noise, photo, saved

SPLIT = Split(validation=0.1, test=0.2, validation_files=None, test_files="test*", ood_files="far*")
BRANCH = params.load(ROOT / "params.yaml").photos.model_copy(update={"split": SPLIT})


@pytest.fixture
def data(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / "dätä set" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "dätä set" / name).write_bytes(content)
        return [tmp_path / "dätä set"]

    return write


def texts(roots, seed=0):
    parts = split_text(roots, BRANCH, seed, roots[0].parent / "split")
    return {name: parts.path(name).read_bytes() for name in parts.data.sizes}


def images(roots):
    parts = split_images(roots, BRANCH, 0, roots[0].parent / "split")
    found = {name: parts.images(name) for name in parts.data.sizes}
    assert list(parts.data.sizes.values()) == list(map(len, found.values()))
    return found


def test_every_byte_lands_in_one_part_in_long_blocks(data):
    text = noise(40_000)
    parts = texts(roots := data({"a.txt": text, ".hidden": b"x", "Thumbs.db": b"x"}))
    assert [len(parts[name]) for name in PARTS] == [28000, 4000, 8000]
    blocks = [part[at : at + 1000] for part in parts.values() for at in range(0, len(part), 1000)]
    assert b"".join(sorted(blocks, key=text.index)) == text
    assert parts == texts(roots) != texts(roots, seed=1)


def test_ready_made_parts_and_their_copies_are_never_trained_on(data):
    held = noise(3000, 1)
    parts = texts(data({"a": PLAYS[:9000], "copy": held, "test.txt": held, "far.txt": b"away"}))
    assert parts["test"] == held and parts["far"] == b"away"
    assert len(parts["train"] + parts["validation"]) == 9000


def test_equal_files_count_once(data):
    parts = texts(data({f"{n}-{copy}": noise(100, n) for n in range(50) for copy in "ab"}))
    for n in range(50):
        assert sorted(part.count(noise(100, n)) for part in parts.values()) == [0, 0, 1]


@pytest.mark.parametrize("seed", range(4))
def test_many_copies_take_nothing_from_training(data, seed):
    files = {f"u{n}": noise(200, n) for n in range(50)}
    parts = texts(data(files | {f"c{n}": noise(200, 0) for n in range(950)}), seed)
    assert [len(parts[name]) for name in PARTS] == [7000, 1000, 2000]


def test_copies_within_a_file_and_of_an_image_count_once(data):
    parts = texts(data({"a": noise(10_000) + noise(1000, 1) * 30}))
    assert [len(parts[name]) for name in PARTS] == [8000, 1000, 2000]
    np.save(stack := io.BytesIO(), DIGITS[[*range(10), *[0] * 90]])
    parts = images(data({"a.npy": stack.getvalue()}))
    assert [len(parts[name]) for name in PARTS] == [7, 1, 2]


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "XZ": lzma.compress, "zst": zstandard.compress}


@pytest.mark.parametrize("ending", PACKERS)
def test_packed_files_split_as_plain_ones(data, ending):
    files = {name: noise(3000, n) for n, name in enumerate(["a", "a.1", "a.10", "a-b", "far.txt"])}
    files |= {f"{n}.png": saved(photo(20 + n, 30)) for n in range(4)}
    plain, pictures = texts(roots := data(files)), images(roots)
    for name, content in files.items():
        (roots[0] / name).unlink()
        data({f"{name}.{ending}": PACKERS[ending](content[:99]) + PACKERS[ending](content[99:])})
    assert texts(roots) == plain and repr(images(roots)) == repr(pictures)
    with pytest.raises(FewbitsError, match=f"cut.{ending}: it cannot be read"):
        texts(data({f"cut.{ending}": PACKERS[ending](noise(9000))[:-9]}))


@pytest.mark.parametrize("ending", PACKERS)
def test_a_damaged_later_stream_is_not_taken_for_the_end(data, ending):
    first, second = (PACKERS[ending](noise(5000, seed)) for seed in (0, 1))
    padded = texts(data({f"a.{ending}": first + bytes(4) + second}))
    assert sum(map(len, padded.values())) == 10_000
    with pytest.raises(FewbitsError, match="cannot be read"):
        texts(data({f"a.{ending}": first + b"?" + second[1:]}))


def test_unpacking_takes_little_memory(data):
    roots = data({"a.zst": zstandard.compress(noise(997) * 100_001)})
    tracemalloc.start()
    parts = split_text(roots, BRANCH, 0, roots[0].parent / "split")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(parts.data.sizes.values()) > 10**7 and peak < 3 * 10**7


def test_a_growing_log_counts_as_it_was_at_the_start(data, monkeypatch):
    before, roots = texts(data({"a.log": PLAYS[:9000]})), data({})
    log, plain_open = roots[0] / "a.log", io.open

    def grow_and_open(path, *arguments, **options):
        if path == log:
            with plain_open(log, "ab") as file:
                file.write(os.urandom(999))
        return plain_open(path, *arguments, **options)

    monkeypatch.setattr(io, "open", grow_and_open)
    assert texts(roots) == before and log.stat().st_size > 9000


def test_a_few_unreadable_files_are_named_and_left_out(data, capsys):
    files = {f"{n}.png": saved(photo(20 + n, 30)) for n in range(37)}
    files |= {"phone.HEIC": saved(photo(), "HEIF"), "cut.jpg": saved(photo(), "JPEG")[:-99]}
    roots = data(files | {"deep.png": saved(np.eye(9, dtype=np.uint16))})
    assert sum(map(len, images(roots).values())) == 38
    said = capsys.readouterr().err
    assert "cut.jpg" in said and "deep.png: it has 16-bit" in said and "2 files in all" in said
    assert texts(data({"cut.gz": gzip.compress(b"")[:-2]})) and "cut.gz" in capsys.readouterr().err
    with pytest.raises(FewbitsError, match=r"over a twentieth .* in 3 files"):
        images(data({"empty.png": b""}))


@pytest.mark.parametrize(
    ("split", "files", "message"),
    [
        (texts, {}, "not a file or a folder"),
        (texts, {"a": b""}, "has 0 bytes"),
        (texts, {"a": PLAYS[:65]}, "give at least"),
        (texts, {"a": bytes(8000)}, "too small to split"),
        (texts, {"a": PLAYS[:9000], "b.gz": PLAYS[:9000]}, "b.gz: it cannot be read"),
        (images, {"notes.txt": b"x"}, "has no images"),
        (images, {"a.png": saved(photo())}, "too small to split"),
        (images, {"a.png": saved(photo()), "broken.jpg": b"x"}, "broken.jpg: this is not an image"),
        (
            images,
            {"a.npy": b"x", **{f"{n}.png": saved(photo(9, n)) for n in range(1, 30)}},
            "a.npy: the array cannot be read",
        ),
    ],
)
def test_unusable_data_is_refused_with_the_reason(data, split, files, message):
    with pytest.raises(FewbitsError, match=message):
        split(data(files))


def test_a_folder_of_mixed_images_with_duplicates_in_other_formats(data):
    files = {f"sub/{n}.PNG": saved(photo(20 + n, 30)) for n in range(9)}
    files |= {"test/a.bmp": saved(photo(20, 30), "BMP"), "notes.txt": b"x", "._0.PNG": b"x"}
    heights = {name: [len(image) for image in part] for name, part in images(data(files)).items()}
    assert heights["test"] == [20]
    assert sorted(heights["train"] + heights["validation"]) == list(range(21, 29))


def test_a_large_set_is_cut_to_windows_but_test_images_stay_whole(data, monkeypatch):
    monkeypatch.setattr(images_module, "_TRAIN_PIXELS", 50_000)
    parts = images(data({f"{n}.bmp": saved(photo(200 + n, 200), "BMP") for n in range(12)}))
    assert sum(image.size // 3 for image in parts["train"]) < 50_000 + 104**2
    assert min(map(len, parts["test"])) >= 200


def test_arrays_as_people_save_them(tmp_path):
    digits, idx = DIGITS[:5, ..., 0], struct.pack(">4I", 0x803, 5, 28, 28) + DIGITS[:5].tobytes()
    (tmp_path / "a-idx3-ubyte").write_bytes(idx)
    (tmp_path / "a.idx3-ubyte.gz").write_bytes(gzip.compress(idx))
    np.savez(tmp_path / "labelled.npz", data=digits, labels=np.arange(5))
    forms = (
        digits / 255,
        digits / np.float32(255),
        (digits / 255).astype(np.float16),
        digits[:, None],
        digits.astype(int),
        digits * np.uint16(257),
        np.asfortranarray(digits),
    )
    for n, array in enumerate(forms):
        np.save(tmp_path / f"{n}.npy", array)
    for path in tmp_path.iterdir():
        assert (read_images(path) == DIGITS[:5]).all(), path
    for array, message in (
        (digits - 0.5, "out of range"),
        (digits.reshape(5, -1), "shape"),
        (digits * np.uint16(4), "more than 8 bits"),
        (digits / 65535, "more than 8 bits"),
    ):
        np.save(tmp_path / "bad.npy", array)
        with pytest.raises(FewbitsError, match=message):
            read_images(tmp_path / "bad.npy")
