import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas
import pytest
from PIL import Image

from fewbits import weights
from fewbits.modelfile import ModelFile
from fewbits.text.networks.rnn import LSTM
from tests.samples import FEWBITS, GOLDEN, PLAYS, photo, saved

TEXT = PLAYS[:3000] + bytes(range(256)) + "\ufeff\r\n€".encode()[:-1]


@pytest.fixture
def packed(cli):
    """The file `a`, and `a.fewb` made from it."""
    Path("a").write_bytes(TEXT)
    return cli("compress", "a", "-m", "text")


def names():
    return sorted({path.name for path in Path().iterdir()} - {"text", "other", "photo", "store"})


def test_a_file_opens_after_its_model_is_gone(cli, packed):
    assert "Back it up" in packed.stderr and "bits per byte" in packed.stderr and not packed.stdout
    assert "Back it up" not in cli("compress", "a", "-m", "text", "-f").stderr
    Path("text").unlink(), Path("a").unlink()
    cli("test", "a.fewb")
    assert names() == ["a.fewb"]
    cli("decompress", "a.fewb")
    assert Path("a").read_bytes() == TEXT and names() == ["a", "a.fewb"]


def test_a_missing_model_is_named_and_an_embedded_one_suffices(cli, packed, store, text_codec):
    cli("compress", "a", "-m", "text", "--embed-model", "-o", "alone.fewb")
    shutil.rmtree(store)
    cli("decompress", "a.fewb", "-o", "b", fails=f"needs model {text_codec.id}")
    assert cli("decompress", "alone.fewb", "-o", "-").stdout_bytes == TEXT


def test_the_model_comes_from_the_option_or_the_environment(cli, monkeypatch, store):
    Path("a").write_bytes(TEXT)
    cli("compress", "a", "-o", "shipped")
    assert "built in" in cli("info", "shipped").stdout
    cli("compress", "a", "-m", "builtin:music", fails="use builtin:text")
    monkeypatch.setenv("FEWBITS_MODEL", "text")
    cli("compress", "a")
    shutil.rmtree(store)
    assert cli("decompress", "a.fewb", "-o", "-").stdout_bytes == TEXT


def test_nothing_is_compressed_if_the_model_cannot_be_kept(cli, monkeypatch):
    Path("a").write_bytes(TEXT)
    monkeypatch.setenv("FEWBITS_STORE", "a/store")
    cli("compress", "a", "-m", "text", fails="cannot keep a copy")
    assert names() == ["a"]


def test_nothing_is_overwritten_without_force(cli, packed):
    Path("a").write_bytes(b"newer")
    cli("decompress", "a.fewb", fails="already exists")
    cli("compress", "a", "-m", "text", fails="already exists")
    cli("compress", "a", "-m", "text", "-f", "-o", "./a", fails="is an input")
    cli("train", "text", "a", "-o", "text", fails="already exists")
    cli("init", ".", fails="not an empty folder")
    assert Path("a").read_bytes() == b"newer"
    cli("decompress", "a.fewb", "-f")
    assert Path("a").read_bytes() == TEXT


def test_it_goes_on_past_a_bad_file(cli):
    Path("b").write_bytes(TEXT)
    cli("compress", "missing\n\x1b[2J", "b", "-m", "text", fails=r"missing\n\x1b[2J: No such file")
    assert names() == ["b", "b.fewb"]


def test_permissions_and_time_are_kept(cli):
    Path("a").write_bytes(TEXT), os.chmod("a", 0o640), os.utime("a", (1e9, 1e9))
    cli("compress", "a", "-m", "text"), cli("decompress", "a.fewb", "-o", "b")
    for status in map(os.stat, ("a.fewb", "b")):
        assert (status.st_mode & 0o777, status.st_mtime) == (0o640, 1e9)


@pytest.mark.parametrize(
    ("change", "model", "message"),
    [
        (lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:], "text", "damaged"),
        (lambda data: data[:-9], "text", "cut short"),
        (lambda data: TEXT, "text", "not a fewbits file"),
        (lambda data: data, "other", "needs the text model"),
        (lambda data: data, "photo", "needs the text model"),
        (lambda data: data, "a", "not a fewbits model"),
    ],
)
def test_a_bad_file_or_model_leaves_no_output(cli, packed, change, model, message):
    Path("a.fewb").write_bytes(change(Path("a.fewb").read_bytes()))
    cli("decompress", "a.fewb", "-m", model, "-o", "b", fails=message)
    cli("decompress", "a.fewb", "-m", model, "-f", fails=message)
    assert names() == ["a", "a.fewb"] and Path("a").read_bytes() == TEXT


def test_an_image_never_takes_its_originals_name(cli):
    Path("p.png").write_bytes(saved(photo(27, 29)))
    summary = cli("compress", "p.png", "-m", "photo").stderr
    rate = 8 * Path("p.png.fewb").stat().st_size / (27 * 29)
    assert f"{rate:.3f} bits per pixel, PSNR" in summary and "(lossy)" in summary
    cli("decompress", "p.png.fewb"), cli("decompress", "p.png.fewb", "-o", "q.webp")
    assert (
        Image.open("p.png.decoded.png").size == (29, 27) and Image.open("q.webp").format == "WEBP"
    )
    assert "1 of 29×27, colour" in cli("info", "p.png.fewb").stdout
    cli("compress", "p.png", "-m", "photo", "--fast", fails="--fast needs a model for text")


def test_info_and_generate(cli, packed, text_codec):
    facts = cli("info", "a.fewb", "text").stdout
    assert "methods: range, huffman, shannon, old-mixed, fast, mixed, best" in facts
    assert f"original bytes: {len(TEXT):,}" in facts and f"id: {text_codec.id}" in facts
    drawn = cli("generate", "-m", "text", "--prime=KING", "--length=20", "--seed=1").stdout_bytes
    assert drawn == text_codec.generate(b"KING", 20, seed=1)


def test_bench_reports_real_sizes_and_keeps_no_model(cli, store, text_codec):
    Path("=a").write_bytes(TEXT), Path("primer").write_bytes(PLAYS[9000:40000])
    cli("bench", "=a", "-m", "text", "--train", "primer", "--csv", "t.csv")
    Path("p.PNG").write_bytes(saved(photo()))
    assert "against avif" in cli("bench", "p.PNG", "-m", "photo").stdout and not store.exists()
    rows = pandas.read_csv("t.csv").set_index("method")
    assert rows.bytes["mixed"] == len(text_codec.compress(TEXT)) and set(rows.corpus) == {"'=a"}
    assert rows.bytes["ppmd-primed"] < rows.bytes["ppmd"]


def test_pipes_in_whole_processes_never_import_torch(cli):
    def pipe(data, *arguments):
        command = sys.executable, "-X", "importtime", "-m", "fewbits", *arguments
        done = subprocess.run(command, input=data, capture_output=True, check=True)
        assert b" numba\n" in done.stderr and b" torch\n" not in done.stderr
        return done.stdout

    assert pipe(pipe(TEXT, "compress", "-", "-m", "text"), "decompress") == TEXT


@pytest.mark.parametrize("arguments", [("compress", "a"), ("decompress", "a.fewb")])
def test_no_binary_goes_to_a_terminal(packed, arguments):
    ours, theirs = pty.openpty()
    command = *FEWBITS, *arguments, "-m", "text", "-o", "-"
    done = subprocess.run(command, stdout=theirs, stderr=subprocess.PIPE)
    os.close(ours), os.close(theirs)
    assert done.returncode == 1 and b"terminal" in done.stderr


def listen():
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGKILL]
)
def test_an_interruption_damages_nothing(packed, number):
    Path("a").write_bytes(PLAYS * 4)
    before, command = Path("a.fewb").read_bytes(), (*FEWBITS, "compress", "a", "-m", "text", "-f")
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=listen) as process:
        while len(names()) == 2 and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.2)
        process.send_signal(number)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode and Path("a.fewb").read_bytes() == before
    assert len(names()) == 2 + (number == signal.SIGKILL)


@pytest.mark.parametrize("nohup", [(), ("nohup",)])
def test_a_closed_terminal_leaves_no_copy_of_the_data(cli, nohup):
    Path("a").write_bytes(PLAYS[:9000]), Path("tmp").mkdir()
    command = *nohup, *FEWBITS, "train", "text", "a", "-o", "m", "--set", "train.steps=2"
    with subprocess.Popen(
        command, env=os.environ | {"TMPDIR": "tmp"}, preexec_fn=listen
    ) as process:
        while not any(Path("tmp").glob("*/split.json")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGHUP)
    assert names() == ["a", *["m"] * bool(nohup), "tmp"] and not any(Path("tmp").glob("*/*.bin"))


def test_a_full_disk_damages_nothing(packed):
    done = subprocess.run(
        (*FEWBITS, "decompress", "a.fewb", "-f"),
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)),
    )
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1
    assert names() == ["a", "a.fewb"] and Path("a").read_bytes() == TEXT


def test_a_trained_model_works_in_a_new_process(cli):
    Path("a").write_bytes(PLAYS[:9000])
    cli("train", "text", "a", "-o", "m", "--set", "train.steps=9", "--set", "model.hidden=8")
    subprocess.run((*FEWBITS, "compress", "a", "-m", "m"), check=True)
    assert cli("decompress", "a.fewb", "-o", "-").stdout_bytes == PLAYS[:9000]
    assert "hidden: 8" in cli("info", "m").stdout and os.stat("m").st_mode & 0o077 == 0
    cli("train", "text", "a", "-o", "n", "--set", "train.stpes=9", fails="train.stpes")


def test_an_image_model_with_a_whole_beta_and_colour_in_one_image(cli):
    for n in range(4):
        Path(f"{n}.png").write_bytes(
            saved(photo(20 + n, 20) if n == 3 else photo(20 + n, 20)[..., 0])
        )
    train = "train", "image", "0.png", "1.png", "2.png", "3.png", "-o", "m", "--set"
    cli(*train, "photos.train.steps=2", fails="takes the digits settings")
    cli(*train, "train.steps=2", "--set", "beta=1", "--set", "model.width=4")
    cli("compress", "3.png", "-m", "m")


def test_an_embedded_golden_file_needs_nothing_else(cli):
    assert len(cli("decompress", str(GOLDEN / "gru-embedded.fewb"), "-o", "-").stdout_bytes) == 60


def test_a_file_that_is_not_yet_a_model_is_not_called_damaged(cli):
    network = ModelFile.build("text", {}, weights.arrays(LSTM(1, 4, 4)))
    Path("network").write_bytes(network.data)
    Path("off").touch()
    cli("compress", "text", "-m", "network", fails="a network before its export")
    cli("compress", "text", "-m", "off", fails="the file is empty")
