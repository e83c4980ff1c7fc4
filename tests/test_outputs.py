"""What a command may replace, and whom its output is open to."""

import errno
import os
import stat
import struct
import subprocess
from pathlib import Path

import pytest

from tests.samples import FEWBITS, PLAYS, photo, saved

TEXT = PLAYS[:5000]
TRAIN = "train text logs --set train.steps=2 --set model.hidden=4 --set run.threads=1 -o"
WRITERS = {
    "compress": "compress logs/a -m text -o",
    "decompress": "decompress a.fewb -m text -o",
    "train": TRAIN,
    "bench": "bench logs -m text --csv",
}
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


@pytest.fixture(autouse=True)
def inputs(cli):
    Path("logs").mkdir(), Path("logs/a").write_bytes(TEXT), Path("b").write_bytes(TEXT)
    Path("link").symlink_to("logs/a"), Path("p.png").write_bytes(saved(photo()))
    cli("compress", "logs/a", "-m", "text", "-o", "a.fewb")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "role"),
    [
        (f"{TRAIN} logs/a", "an input"),
        (f"{TRAIN} link", "an input"),
        ("train image . -o p.png", "an input"),
        ("bench logs -m text --csv logs/a", "an input"),
        ("bench logs -m text --train b --csv b", "an input"),
        ("bench logs -m text --csv text", "a model"),
        ("compress b -m text -o text", "a model"),
        ("decompress a.fewb -m text -o text", "a model"),
        ("decompress a.fewb -o store/{id}.safetensors", "a model"),
    ],
)
def test_nothing_that_a_command_needs_is_replaced(cli, text_codec, command, role):
    before = contents()
    cli(*command.format(id=text_codec.id).split(), "-f", fails=f"is {role}")
    assert contents() == before


def test_one_input_is_not_replaced_by_the_output_for_another(cli):
    Path("b.fewb").write_bytes(b"precious")
    cli("compress", "b", "b.fewb", "-m", "text", "-f", fails="is an input")
    assert Path("b.fewb").read_bytes() == b"precious"


@pytest.mark.parametrize("command", WRITERS.values(), ids=WRITERS)
def test_links_and_pipes_are_written_through(cli, command):
    Path("to-b").symlink_to("b")
    cli(*command.split(), "to-b", fails="already exists")
    cli(*command.split(), "to-b", "-f")
    assert Path("to-b").is_symlink() and Path("b").stat().st_size
    os.mkfifo("fifo")
    with open("copy", "wb") as copy:
        reader = subprocess.Popen(["cat", "fifo"], stdout=copy)
    try:
        cli(*command.split(), "fifo", "-f")
        assert stat.S_ISFIFO(os.lstat("fifo").st_mode) and reader.wait(9) == 0
    finally:
        reader.kill()
    assert Path("copy").read_bytes()[:9] == Path("b").read_bytes()[:9]
    cli(*command.split(), "logs", "-f", fails="Is a directory")


@pytest.mark.parametrize("force", [(), ("-f",)])
def test_a_link_to_standard_output_appends(force):
    Path("stdout").symlink_to("/dev/fd/1")
    with open("b", "ab") as out:
        command = *FEWBITS, "decompress", "a.fewb", "-o", "stdout", *force
        subprocess.run(command, stdout=out, check=True)
    assert Path("stdout").is_symlink() and Path("b").read_bytes() == TEXT * 2


def test_standard_output_may_not_be_the_input():
    with open("b", "ab") as out:
        done = subprocess.run((*FEWBITS, "compress", "b", "-m", "text", "-o", "-"), stdout=out)
    assert done.returncode == 1 and Path("b").read_bytes() == TEXT


@as_root
def test_another_users_link_is_not_followed(cli):
    Path("b.fewb").symlink_to("logs/a"), os.lchown("b.fewb", 1234, 1234)
    cli("compress", "b", "-m", "text", "-f", fails="another user's link")


@as_root
def test_the_owner_is_kept(cli):
    os.chown("b", 1234, 1235), os.chmod("b", 0o640)
    cli("compress", "b", "-m", "text"), cli("decompress", "b.fewb", "-o", "c")
    for status in map(os.stat, ("b.fewb", "c")):
        assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (1234, 1235, 0o640)


def refuse(monkeypatch, call, number):
    def fail(*arguments, **options):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, call, fail)


@pytest.mark.parametrize(
    ("call", "number", "mode"),
    [
        ("chmod", errno.ENOTSUP, 0o600),
        ("chmod", errno.EPERM, 0o600),
        ("utime", errno.ENOTSUP, 0o640),
        ("fsync", errno.EINVAL, 0o640),
    ],
)
def test_work_is_kept_on_a_drive_that_refuses_a_call(cli, monkeypatch, call, number, mode):
    os.chmod("b", 0o640)
    refuse(monkeypatch, call, number)
    cli("compress", "b", "-m", "text"), cli("test", "b.fewb")
    assert os.stat("b.fewb").st_mode & 0o777 == mode


@as_root
@pytest.mark.parametrize(("mode", "kept"), [(0o640, 0o600), (0o604, 0o600), (0o664, 0o644)])
def test_another_group_gains_nothing(cli, monkeypatch, mode, kept):
    os.chown("b", -1, 1235), os.chmod("b", mode)
    refuse(monkeypatch, "chown", errno.EPERM)
    cli("compress", "b", "-m", "text")
    assert os.stat("b.fewb").st_mode & 0o777 == kept


def test_an_access_list_is_kept_and_none_is_gained(cli):
    access, nobody = "system.posix_acl_access", 2**32 - 1
    entries = (1, 6, nobody), (2, 4, 1234), (4, 0, nobody), (16, 4, nobody), (32, 0, nobody)
    one_reader = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *each) for each in entries)
    try:
        os.setxattr("b", access, one_reader)
        os.setxattr("logs", "system.posix_acl_default", one_reader)
    except OSError, AttributeError:
        pytest.skip("this file system has no access lists")
    cli("compress", "b", "logs/a", "-m", "text")
    assert os.getxattr("b.fewb", access) == one_reader and access not in os.listxattr("logs/a.fewb")
