"""Networks over bytes, in floating point, as they are trained."""

from collections.abc import Mapping
from typing import Any

from fewbits import weights
from fewbits.errors import FewbitsError
from fewbits.modelfile import ModelFile
from fewbits.text.networks.base import TextNetwork
from fewbits.text.networks.ladder import Ladder
from fewbits.text.networks.rnn import GRU, LSTM
from fewbits.text.networks.transformer import Transformer

NETWORKS: dict[str, type[TextNetwork]] = {
    "lstm": LSTM,
    "gru": GRU,
    "ladder": Ladder,
    "transformer": Transformer,
}


def build(config: Mapping[str, Any]) -> TextNetwork:
    if (cell := config["cell"]) not in NETWORKS:
        raise FewbitsError(f"text.model.cell is {cell!r}; use one of {', '.join(NETWORKS)}")
    return NETWORKS[cell](config["layers"], config["hidden"], config["embedding"])


def read(model: ModelFile) -> TextNetwork:
    return weights.filled(lambda: build(model.config), model)
