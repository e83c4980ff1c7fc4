"""What users of zstd expect of the command."""

import gzip
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fewbits.cli import coding
from fewbits.formats.header import MAGIC
from tests.samples import PLAYS, noise, photo, saved

TEXT = PLAYS[:3000]
COMMAND = f"{sys.executable} -m fewbits"


@pytest.mark.parametrize("flags", ["", " --fast", " --coder range"])
def test_tar_writes_lists_and_extracts_with_no_model_or_store(tmp_path, store, flags):
    (tmp_path / "in").mkdir(), (tmp_path / "out").mkdir()
    (tmp_path / "in/a").write_bytes(TEXT)

    def tar(*words):
        command = "tar", "-I", COMMAND + flags, "-f", "t.tar.fewb", *words
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout

    tar("-c", "in")
    assert tar("-t").split() == [b"in/", b"in/a"]
    tar("-x", "-C", "out")
    assert (tmp_path / "out/in/a").read_bytes() == TEXT and not store.exists()
    assert (tmp_path / "t.tar.fewb").read_bytes().startswith(MAGIC)


def test_the_filter_and_text_flags_pass_over_an_image_model(cli, monkeypatch):
    Path("a.png").write_bytes(picture := saved(photo(16, 16)))
    monkeypatch.setenv("FEWBITS_MODEL", "photo")
    for words in (["-c"], ["compress", "-c", "--best"]):
        Path("a.fewb").write_bytes(cli(*words, "a.png").stdout_bytes)
        assert cli("-cd", "a.fewb").stdout_bytes == picture
    cli("-m", "photo", "a.png", fails="no filter")


def test_folders_are_walked_without_links_or_finished_files(cli):
    Path("d/e").mkdir(parents=True), Path("outside").write_bytes(TEXT)
    (
        Path("d/a").write_bytes(TEXT),
        Path("d/e/b").write_bytes(b""),
        Path("d/link").symlink_to("../outside"),
    )

    def listing():
        return sorted(path.name for path in Path("d").rglob("*"))

    for _ in range(2):
        cli("compress", "-r", "--rm", "d")
        assert listing() == ["a.fewb", "b.fewb", "e", "link"]
    cli("test", "-r", "d")
    cli("decompress", "-r", "--rm", "d")
    assert listing() == ["a", "b", "e", "link"] and Path("d/a").read_bytes() == TEXT


def test_several_inputs_join_on_standard_output(cli):
    Path("a").write_bytes(TEXT), Path("b").write_bytes(b"end")
    Path("both.fewb").write_bytes(cli("compress", "-c", "--rm", "a", "b").stdout_bytes)
    assert cli("decompress", "-c", "--rm", "both.fewb").stdout_bytes == TEXT + b"end"
    assert cli("info", "both.fewb").stdout.count("built in") == 2
    assert all(map(os.path.exists, ["a", "b", "both.fewb"]))
    cli("compress", "-c", "-o", "c", "a", fails="exclude each other")


def test_rm_keeps_an_input_that_nothing_stands_for(cli):
    Path("a").write_bytes(TEXT), Path("p.png").write_bytes(saved(photo(16, 16)))
    cli("compress", "--rm", "-k", "a")
    cli("compress", "--rm", "a", "-o", os.devnull)
    cli("compress", "--rm", "p.png", "-m", "photo")
    cli("decompress", "--rm", "p.png.fewb")
    cli("compress", "--rm", "a", fails="already exists")
    assert all(map(os.path.exists, ["a", "p.png", "p.png.fewb"]))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("a", lambda data: data + b"one more line", "changed"),
        ("a", lambda data: b"?" + data[1:], "changed"),
        ("a.fewb", lambda data: data[:-1], "cut short"),
    ],
)
def test_rm_keeps_an_input_when_either_file_has_changed(cli, monkeypatch, name, change, message):
    def late(*arguments):
        Path(name).write_bytes(change(Path(name).read_bytes()))
        remove(*arguments)

    remove = coding.remove_if_restorable
    monkeypatch.setattr(coding, "remove_if_restorable", late)
    Path("a").write_bytes(TEXT)
    cli("compress", "--rm", "a", fails=message)
    assert Path("a").exists()


def test_rm_never_removes_a_model_that_files_need(cli, store):
    Path("a").write_bytes(TEXT)
    cli("compress", "--rm", "-m", "text", "a")
    cli("compress", "--fast", "--rm", "-r", "-m", "text", "text", str(store))
    assert Path("text").exists() and cli("decompress", "-c", "a.fewb").stdout_bytes == TEXT


def test_a_model_is_found_beside_the_file(cli, store):
    Path("d").mkdir(), Path("d/a").write_bytes(TEXT)
    cli("compress", "d/a", "-m", "text")
    shutil.rmtree(store), shutil.copy("other", "d/a.safetensors")
    cli("test", "d/a.fewb", fails="beside the file")
    shutil.copy("text", "d/b.safetensors")
    assert cli("decompress", "-c", "d/a.fewb").stdout_bytes == TEXT


def test_the_summary_says_what_would_do_better(cli):
    inputs = {
        "z": gzip.compress(TEXT),
        "p": saved(photo(64, 64)),
        "n": noise(999),
        "t": b"GIF8" + TEXT,
    }
    for name, data in inputs.items():
        Path(name).write_bytes(data)
    gzipped, picture, *others = (cli("compress", name).stderr for name in inputs)
    assert "unpacked" in gzipped and "--lossless" in picture
    assert all(each.endswith("bits per byte\n") for each in others)


def test_bench_covers_the_three_settings_and_draws_them(cli):
    Path("a").write_bytes(TEXT)
    assert {"fast", "mixed", "best"} <= set(cli("bench", "a", "--plot", "a.png").stdout.split())
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
