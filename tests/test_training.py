from pathlib import Path

import pytest

from fewbits import FewbitsError, params
from fewbits.formats.codec import codec_for
from fewbits.image import training as image
from fewbits.image.splitting import split as split_images
from fewbits.modelfile import ModelFile
from fewbits.recipes import train_model
from fewbits.text import training as text
from fewbits.text.codec import alone
from fewbits.text.networks.rnn import LSTM
from fewbits.text.splitting import split as split_text
from fewbits.training import checkpoint
from tests.samples import GOLDEN, PLAYS, ROOT

GRU = str(GOLDEN / "gru.safetensors")

TINY = "run.threads=1", "text.model.hidden=16", "text.train.steps=96", "text.sample.length=9"
TINY += "digits.train.steps=96", "digits.train.batch=8", "digits.model.width=8"


def chosen(*settings):
    return params.load(ROOT / "params.yaml", [*TINY, *settings])


@pytest.fixture
def train_text(tmp_path):
    def train(*settings, corpus=PLAYS[:20000]):
        (tmp_path / "corpus").write_bytes(corpus)
        values = chosen(*settings)
        parts = split_text([tmp_path / "corpus"], values.text, 0, tmp_path / "split")
        return text.train(parts, values.text, values.run, tmp_path / "checkpoints")

    return train


@pytest.fixture
def train_digits(tmp_path):
    def train(*settings):
        values, data = chosen(*settings), ROOT / "data/digits/test-images-idx3-ubyte.gz"
        parts = split_images([data], values.digits, 0, tmp_path / "split")
        return image.train(parts, values.digits, values.run, 0.1, 2, tmp_path / "checkpoints")

    return train


@pytest.fixture
def interrupt(monkeypatch):
    """Stops a training just after its first checkpoint."""

    def run(train):
        save = checkpoint.Checkpoint.save

        def save_and_stop(*arguments):
            save(*arguments)
            raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(checkpoint.Checkpoint, "save", save_and_stop)
            train()

    return run


@pytest.mark.parametrize("kind", ["train_text", "train_digits"])
def test_a_resumed_run_ends_in_the_same_model(kind, request, interrupt, capsys, tmp_path):
    train = request.getfixturevalue(kind)
    unbroken, history = train()
    interrupt(train)
    resumed, resumed_history = train()
    assert "Resuming from step 32" in capsys.readouterr().err
    assert history == resumed_history and history[-1].validation.loss < history[0].validation.loss
    assert unbroken.id == resumed.id
    assert not any((tmp_path / "checkpoints").iterdir())


def test_a_checkpoint_of_other_params_data_or_code_is_not_used(
    train_text, interrupt, capsys, monkeypatch
):
    interrupt(train_text)
    train_text("text.train.learning_rate=0.02"), train_text("run.seed=1")
    train_text(corpus=PLAYS[1:20001])
    monkeypatch.setattr(text, "__file__", __file__)
    train_text()
    assert "Resuming" not in capsys.readouterr().err


def test_a_corpus_shorter_than_one_chunk_trains(train_text):
    settings = "text.train.length=4100", "text.train.steps=2", "text.train.batch=1"
    assert train_text(*settings, corpus=PLAYS[:4096])[1][-1].step == 2


def test_a_loss_that_is_not_finite_stops_training(train_digits):
    with pytest.raises(FewbitsError, match="no model was written"):
        train_digits("digits.train.learning_rate=1e30")


def test_an_unknown_transform_is_named(train_digits):
    with pytest.raises(FewbitsError, match=r"model\.transform is 'wavelet'"):
        train_digits("digits.model.transform=wavelet")


def test_weights_that_move_as_under_cudnn_are_still_saved(train_text, interrupt, monkeypatch):
    setting, forward = "text.train.weight_dropout=0.2", LSTM.forward
    still = train_text(setting)[0]

    def move_and_forward(network, *arguments):
        for weight in network.rnn.parameters():
            weight.data = weight.data.clone()
        return forward(network, *arguments)

    monkeypatch.setattr(LSTM, "forward", move_and_forward)
    interrupt(lambda: train_text(setting))
    assert still.id == train_text(setting)[0].id


def test_a_network_too_large_for_a_file_is_refused_before_training(train_text):
    with pytest.raises(FewbitsError, match=r"84,.* weights, and the limit"):
        train_text("text.model.hidden=2048", "text.model.layers=3")


def test_an_unknown_network_or_loss_is_named(train_text, train_digits):
    with pytest.raises(FewbitsError, match="cell is 'rnn'; use one of lstm, gru"):
        train_text("text.model.cell=rnn")
    with pytest.raises(FewbitsError, match="loss is 'l7'; use one of mse"):
        train_digits("digits.train.loss=l7")


@pytest.mark.parametrize(
    ("start", "settings", "cell"),
    [
        (None, [], "ladder"),
        (None, ["model.hidden=8"], "lstm"),
        ("scratch", [], "lstm"),
        (GRU, [], "gru"),
    ],
)
def test_text_starts_from_the_built_in_model_unless_told_otherwise(tmp_path, start, settings, cell):
    (tmp_path / "a").write_bytes(PLAYS[:9000])
    model = train_model("text", [tmp_path / "a"], ["train.steps=1", *settings], start)
    assert model.config["cell"] == cell


def test_adapting_never_ends_worse_than_it_began(tmp_path):
    (tmp_path / "a").write_bytes(PLAYS[:9000])
    ruinous = ["train.steps=32", "train.learning_rate=2"]
    before, after = ModelFile.read(Path(GRU)), train_model("text", [tmp_path / "a"], ruinous, GRU)
    bits = (alone.information(each, PLAYS[9000:12000]).mean() for each in (before, after))
    assert next(bits) == pytest.approx(next(bits), rel=0.002)
    with pytest.raises(FewbitsError, match="cannot change the model"):
        train_model("text", [tmp_path / "a"], ["model.hidden=8"], "builtin")


def test_a_model_holds_its_training_text_only_when_asked(tmp_path):
    (path := tmp_path / "text").write_bytes(PLAYS[:30000])
    small = ["model.hidden=8", "train.steps=8", "run.threads=1"]
    plain, keeper = (train_model("text", [path], [*small, f"keep_bytes={n}"]) for n in (0, 99999))
    lines = [line for line in PLAYS[:30000].splitlines() if len(line) > 20]
    assert not any(line in plain.data for line in lines)
    text, sizes = b"\n".join(lines[::9]), []
    for codec in map(codec_for, (plain, keeper)):
        for flags in ({}, {"best": True}, {"fast": True}):
            coded = codec.compress(text, **flags)
            assert codec.decompress(coded) == text
            sizes.append(len(coded))
    assert sizes[3] < 0.6 * sizes[0] and sizes[4] < 0.6 * sizes[1] and sizes[5] == sizes[2]
