"""What training and testing ask of a network over bytes."""

from typing import Any

import torch
from torch import Tensor, nn


class TextNetwork(nn.Module):
    """Any causal module. It is trained on chunks and coded a byte at a time, so whatever it needs
    of the past travels in its state: tensors, or tuples and lists of them."""

    dropout = weight_dropout = 0.0  # from params.yaml while it trains, for those that want them

    def __init__(self, layers: int, hidden: int, embedding: int) -> None:
        super().__init__()

    def forward(self, text: Tensor, state: Any) -> tuple[Tensor, Any]:
        """Bytes [time, lanes] → logits of each next byte [time, lanes, 256], and the new state.
        At the start of a text, the state is None."""
        raise NotImplementedError


class Windowed(TextNetwork):
    """For a module with no state of its own. It sees its whole window again for each byte that it
    codes, which is simple and slow."""

    window = 16  # the most bytes that a prediction depends on

    def predict(self, text: Tensor) -> Tensor:
        """Bytes [time, lanes] → logits of each next byte [time, lanes, 256]."""
        raise NotImplementedError

    def forward(self, text: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        seen = text if state is None else torch.cat([state, text])
        return self.predict(seen)[-len(text) :], seen[max(len(seen) + 1 - self.window, 0) :]
