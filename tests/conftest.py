import shutil

import pytest
from click.testing import CliRunner

import fewbits
from fewbits.cli import main
from tests.samples import GOLDEN, opened


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    """No test touches the user's own models."""
    monkeypatch.setenv("FEWBITS_STORE", str(tmp_path / "store"))
    monkeypatch.delenv("FEWBITS_MODEL", raising=False)
    return tmp_path / "store"


@pytest.fixture(scope="session")
def text_codec():
    return fewbits.load(GOLDEN / "lstm.safetensors")


@pytest.fixture(scope="session")
def photo_codec():
    return fewbits.load(GOLDEN / "block.safetensors")


@pytest.fixture(scope="session")
def digit_codec():
    return fewbits.load(GOLDEN / "tile.safetensors")


@pytest.fixture(scope="session")
def exact_codec():
    return fewbits.load("builtin:lossless")


@pytest.fixture
def trip(photo_codec):
    """Takes an image file through the codec, and opens the result."""
    return lambda data, *format: opened(photo_codec.decompress(photo_codec.compress(data), *format))


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in a folder with the models `text`, `other` and `photo`."""
    monkeypatch.chdir(tmp_path)
    for name, model in (("text", "lstm"), ("other", "gru"), ("photo", "block")):
        shutil.copy(GOLDEN / f"{model}.safetensors", name)

    def run(*arguments, fails=None):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert bool(result.exit_code) == bool(fails), result.output
        if fails:
            errors = [line for line in result.stderr.splitlines() if line.startswith("fewbits: ")]
            assert len(errors) == 1 and fails in errors[0], result.stderr
        return result

    return run
