"""Every byte is read and written, or it is an error."""

import io
import os
import resource
import subprocess
from pathlib import Path

import pytest

from tests.samples import FEWBITS, PLAYS, noise


class Sipper(io.RawIOBase):
    def __init__(self):
        self.data = b""

    def write(self, data):
        self.data += data[:7]
        return len(data[:7])


class Silent:
    data = b""

    def write(self, data):
        self.data += data


@pytest.mark.parametrize("kind", [Sipper, Silent])
def test_a_sink_gets_every_byte(text_codec, kind):
    coded, plain = kind(), kind()
    text_codec.compress_stream(io.BytesIO(PLAYS[:900]), coded)
    text_codec.decompress_stream(io.BytesIO(coded.data), plain)
    assert plain.data == PLAYS[:900]


@pytest.fixture
def impatient_pipe():
    ends = os.pipe2(os.O_NONBLOCK)
    with open(ends[0], "rb") as source, open(ends[1], "wb", buffering=0) as sink:
        yield source, sink


@pytest.mark.parametrize("direction", ["compress_stream", "decompress_stream"])
def test_a_source_that_is_not_ready_has_not_ended(text_codec, impatient_pipe, direction):
    source, sink = impatient_pipe
    sink.write(text_codec.compress(b"More may follow."))
    with pytest.raises(BlockingIOError):
        getattr(text_codec, direction)(source, io.BytesIO())


def test_a_sink_that_is_not_ready_is_an_error(text_codec, impatient_pipe):
    with pytest.raises(BlockingIOError):
        text_codec.compress_stream(io.BytesIO(noise(70_000)), impatient_pipe[1], fast=True)


@pytest.mark.parametrize(
    "command",
    ["decompress a.fewb -o -", "generate -m text --length 99", "info a.fewb"],
)
def test_a_full_disk_behind_unbuffered_output_is_an_error(cli, command):
    Path("a").write_bytes(PLAYS[:900])
    cli("compress", "a", "-m", "text")
    with open("out", "wb") as out:
        done = subprocess.run(
            (*FEWBITS, *command.split()),
            stdout=out,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
        )
    assert done.returncode == 1 and done.stderr.decode().count("File too large") == 1
