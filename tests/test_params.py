import pytest

from fewbits import FewbitsError, params
from tests.samples import ROOT

DEFAULTS = (ROOT / "params.yaml").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("hidden:", "hiden:", "text.model.hiden is not a known key"),
        ("layers: 1", "layers: yes", "text.model.layers is True"),
        ("layers: 1", "layers: 1.5", "text.model.layers is 1.5"),
        ("learning_rate: 0.01", "learning_rate: 0,01", "text.train.learning_rate is '0,01'"),
        ("learning_rate: 0.01", "learning_rate: .nan", "text.train.learning_rate is nan"),
        ("z_channels: [128]", "z_channels: [128, 128]", "photos.z_channels .* twice"),
        ("z_channels: [128]", "z_channels: 96", "photos.z_channels is 96"),
        ("z_channels: [128]", "z_channels: [2.0]", "photos.z_channels.0 is 2.0"),
        ("test: 0.1", "test: 0.95", "text.split .* less than 1"),
        ("  seed", "\tseed", "not valid YAML"),
    ],
)
def test_a_bad_value_is_named(tmp_path, old, new, message):
    (tmp_path / "params.yaml").write_text(DEFAULTS.replace(old, new, 1))
    with pytest.raises(FewbitsError, match=message):
        params.load(tmp_path / "params.yaml")


def test_a_file_from_windows_reads_the_same(tmp_path):
    (tmp_path / "params.yaml").write_text(DEFAULTS, "utf-8-sig", newline="\r\n")
    assert params.load(tmp_path / "params.yaml") == params.load(ROOT / "params.yaml")


def test_small_numbers_as_dvc_writes_them():
    chosen = params.load(ROOT / "params.yaml", ["digits.betas=[1e-06, 1, 0.5]"])
    assert [f"{beta}" for beta in chosen.digits.betas] == ["1e-06", "1", "0.5"]
