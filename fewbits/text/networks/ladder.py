"""The built-in model's network: LSTMs that also look up the last few bytes and the last word.

A table costs almost no time, and leaves the layers free for what it cannot hold. Each layer adds
to the logits, so a coder in a hurry can stop after the first, which is half as wide.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewbits.errors import FewbitsError
from fewbits.text import grams
from fewbits.text.limits import MAX_RUNGS, ladder_widths
from fewbits.text.networks.base import TextNetwork
from fewbits.text.networks.rnn import recur


class Ladder(TextNetwork):
    def __init__(self, layers: int, hidden: int, embedding: int) -> None:
        super().__init__(layers, hidden, embedding)
        if layers > MAX_RUNGS or hidden % 32 or embedding != 2 * grams.ROW:
            raise FewbitsError(
                f"a ladder has at most {MAX_RUNGS} layers, an embedding of {2 * grams.ROW}, and a "
                "multiple of 32 for hidden; change text.model"
            )
        widths = ladder_widths(layers, hidden)
        self.embedding = nn.Embedding(256, embedding)
        self.grams = nn.Embedding(grams.ROWS_PER_UNIT * hidden, grams.ROW)
        nn.init.normal_(self.embedding.weight, std=0.25)
        nn.init.normal_(self.grams.weight, std=0.02)
        self.rungs = nn.ModuleList(
            nn.LSTM(embedding + below, width)
            for below, width in zip([0, *widths], widths, strict=False)
        )
        self.output = nn.ModuleList(nn.Linear(width, 256) for width in widths)

    def forward(self, text: Tensor, state: Any) -> tuple[Tensor, Any]:
        """While it trains, it returns the logits after each layer, stacked."""
        past, memories = state or ((torch.zeros_like(text[0]),) * 2, [None] * len(self.rungs))
        looked_up, past = self._look_up(text, past)
        inputs = (self.embedding(text) + looked_up).clamp(-1, 1)
        inputs = F.dropout(inputs, self.dropout / 2, self.training)
        if torch.is_autocast_enabled(text.device.type):
            inputs = inputs.bfloat16()
        hidden, exits, remembered = inputs[..., :0], list[Tensor](), []
        for rung, output, memory in zip(self.rungs, self.output, memories, strict=True):
            hidden, memory = recur(
                rung, torch.cat([inputs, hidden], -1), memory, self.weight_dropout
            )
            if self.dropout:
                hidden = hidden * F.dropout(torch.ones_like(hidden[0]), self.dropout, self.training)
            exits.append(output(hidden) + sum(exits[-1:]))
            remembered.append(memory)
        return torch.stack(exits) if self.training else exits[-1], (past, remembered)

    def _look_up(self, text: Tensor, past: tuple[Tensor, Tensor]) -> tuple[Tensor, Any]:
        pasts = [past := grams.remember(*past, byte) for byte in text]
        last4, word = map(torch.stack, zip(*pasts, strict=True))
        rows = [grams.row(last4, word, n, self.grams.num_embeddings) for n in range(grams.GRAMS)]
        values = self.grams(torch.stack(rows, -1))
        # It trains with the rounding that storing the table will bring.
        step = values.detach().abs().amax(-1, keepdim=True).clamp(min=1e-6) / grams.PEAK
        values = values + ((values / step).round() * step - values).detach()
        if self.dropout:  # Whole rows, as the table is what learns a short text by heart.
            values = values * F.dropout(torch.ones_like(step), self.dropout, self.training)
        return values.view(*text.shape, -1, 2 * grams.ROW).sum(2), past
