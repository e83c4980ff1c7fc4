"""A network, a prior or a loss of one's own needs one class or function, and one line."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from fewbits import FewbitsError, ModelError
from fewbits.evaluation import images, text
from fewbits.formats.codec import codec_for
from fewbits.image.codec.floating import FloatCoder
from fewbits.image.losses import LOSSES, Loss
from fewbits.image.networks.priors import Context, Factorised
from fewbits.image.networks.side import Hyperprior
from fewbits.image.networks.transforms import TRANSFORMS, Plain
from fewbits.image.networks.vae import PRIORS
from fewbits.recipes import train_model
from fewbits.text.networks import NETWORKS
from fewbits.text.networks.base import Windowed
from tests.samples import DIGITS, PLAYS, ROOT, photo


class Convolution(Windowed):
    window, ahead = 3, 0

    def __init__(self, layers, hidden, embedding):
        super().__init__(layers, hidden, embedding)
        self.embedding = nn.Embedding(256, embedding)
        self.output = nn.Conv1d(embedding, 256, self.window)

    def predict(self, text):
        x = F.dropout(self.embedding(text), 0.1, self.training).permute(1, 2, 0)
        return self.output(F.pad(x, [2 - self.ahead, self.ahead])).permute(2, 0, 1)


class Peeking(Convolution):
    ahead = 1


class Mixture(Factorised):
    """Two passes, and a shape that no table of one scale can hold."""

    def __init__(self, z_channels, width, radius):
        super().__init__(z_channels, width, radius)
        self.look = nn.Conv2d(z_channels, 2 * z_channels, 3, padding=1)

    def passes(self, z):
        return (torch.arange(z.shape[2])[:, None] + torch.arange(z.shape[3])) % 2

    def forward(self, z):
        late = Mixture.passes(self, z)
        mean, gap = (self.look(z * (1 - late)).float() * late).chunk(2, 1)
        return mean, self.log_scale[:, None, None], gap

    def bits(self, z, mean, log_scale, gap):
        plain = super().bits
        return -torch.log2(sum(2 ** -plain(z, mean + s * gap, log_scale) for s in (1, -1)) / 2)


class Careless(Mixture):
    passes = Factorised.passes


class Shifted(Context):
    def forward(self, z):
        mean, log_scale = super().forward(z)
        return mean + 0.1, log_scale


class Nested(Hyperprior):
    def __init__(self, z_channels, width, radius):
        super().__init__(z_channels, width, radius)
        self.side_prior = Context(width // 4, width, radius)

    def summarise(self, z):
        return super().summarise(z) + 3


class Normalised(Plain):
    stride = 4

    def __init__(self, channels, z_channels, width):
        super().__init__(channels, z_channels, width)
        self.encoder = nn.Sequential(
            nn.Conv2d(channels, z_channels, 4, 4), nn.BatchNorm2d(z_channels)
        )
        self.decoder = nn.ConvTranspose2d(z_channels, channels, 4, 4)


@pytest.fixture(autouse=True)
def tables(monkeypatch):
    for table, kinds in (
        (NETWORKS, [Convolution, Peeking]),
        (PRIORS, [Mixture, Careless, Shifted, Nested]),
        (TRANSFORMS, [Normalised]),
    ):
        for kind in kinds:
            monkeypatch.setitem(table, kind.__name__.lower(), kind)
    monkeypatch.setitem(LOSSES, "l1", Loss(lambda a, b: (a - b).abs().sum((1, 2, 3))))


@pytest.fixture
def train_text(tmp_path):
    (tmp_path / "a").write_bytes(PLAYS[:20000])
    settings = "run.threads=1", "train.steps=40", "model.hidden=16", "sample.length=5"
    return lambda cell: train_model("text", [tmp_path / "a"], [*settings, f"model.cell={cell}"])


def train_digits(*settings):
    small = "run.threads=1", "train.steps=40", "train.batch=16", "model.width=8", "beta=0.02"
    data = ROOT / "data/digits/fashion-images-idx3-ubyte.gz"
    return train_model("image", [data], [*small, "model.prior_width=8", *settings])


@pytest.mark.parametrize("cell", ["transformer", "convolution"])
def test_a_float_network_has_real_sizes_but_writes_no_files(train_text, cell):
    model = train_text(cell)
    sizes = {size.method: size.bytes for size in text.measure(model, "", PLAYS[-8201:]).sizes}
    assert sizes["range"] == pytest.approx(sizes["information"], abs=3)
    assert sizes["mixed"] < sizes["range"] < sizes["shannon"] < 8201
    with pytest.raises(ModelError, match="not portable: its probabilities come from a float"):
        codec_for(model)


def test_a_network_that_sees_ahead_is_refused(train_text):
    with pytest.raises(FewbitsError, match="must not see later bytes"):
        train_text("peeking")


@pytest.mark.parametrize("prior", ["hyperprior", "mixture", "shifted", "nested"])
def test_a_float_prior_has_real_sizes_but_writes_no_files(prior):
    model = train_digits(f"model.prior={prior}")
    found = images.measure(model, [DIGITS[:200]], effort=1, with_exhibit=True)
    assert found.estimates.payload_bpp == pytest.approx(found.estimates.bpp, rel=0.01)
    with pytest.raises(ModelError, match="not portable"):
        codec_for(model)
    z = np.arange(-8, 8, dtype=np.int32).reshape(1, 4, 4, 1)
    far = np.random.default_rng(0).integers(-60, 60, (20, 4, 4, 1), np.int32)
    size = 8 * len(FloatCoder(model).encode(far)[0])
    assert size < 1.01 * images.estimate(model, far).sum()
    z[0, 3, 2:, 0] = 40000, -40000
    assert (FloatCoder(model).decode(FloatCoder(model).encode(z), z.shape) == z).all()


def test_a_prior_that_reads_too_early_is_refused():
    with pytest.raises(FewbitsError, match="give it a method `passes`"):
        images.measure(train_digits("model.prior=careless"), [DIGITS[:9]], 0, False)


def test_a_new_transform_with_an_exact_prior_still_compresses():
    codec = codec_for(train_digits("model.transform=normalised"))
    alone, among = (
        codec.decompress_array(codec.compress_array(DIGITS[:n], effort=0)) for n in (1, 9)
    )
    assert np.abs(alone.astype(int) - among[:1]).max() <= 1


@pytest.mark.parametrize("loss", ["ms-ssim", "l1"])
def test_the_score_and_the_encoders_search_follow_the_loss(photo_codec, loss):
    assert train_digits(f"train.loss={loss}", "train.steps=2").config["loss"] == loss
    plain, files = photo_codec.model, [photo(176, 176)[None]]
    model = plain.build("image", plain.config | {"loss": loss}, plain.tensors)
    quick, searched = (images.measure(model, files, effort, False) for effort in (0, 3))
    assert searched.loss < quick.loss and quick.real.score != quick.real.psnr
    assert searched.real.bytes != images.measure(plain, files, 3, False).real.bytes
