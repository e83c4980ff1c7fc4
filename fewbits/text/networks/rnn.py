"""The course's recurrent networks. These two have exact twins."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewbits.text.networks.base import TextNetwork


def recur(rnn: nn.Module, inputs: Tensor, state: Any, weight_dropout: float) -> Any:
    if not (rnn.training and weight_dropout):
        return rnn(inputs, state)
    dropped = {
        name: F.dropout(weight, weight_dropout)
        for name, weight in rnn.named_parameters()
        if name.startswith("weight_hh")
    }
    return torch.func.functional_call(rnn, dropped, (inputs, state))


class LSTM(TextNetwork):
    cell: type[nn.LSTM | nn.GRU] = nn.LSTM

    def __init__(self, layers: int, hidden: int, embedding: int) -> None:
        super().__init__(layers, hidden, embedding)
        self.embedding = nn.Embedding(256, embedding)
        self.rnn = self.cell(embedding, hidden, layers)
        self.output = nn.Linear(hidden, 256)

    def forward(self, text: Tensor, state: Any) -> tuple[Tensor, Any]:
        inputs = F.dropout(self.embedding(text), self.dropout / 2, self.training)
        if torch.is_autocast_enabled(text.device.type):
            inputs = inputs.bfloat16()
        hidden, state = recur(self.rnn, inputs, state, self.weight_dropout)
        # One mask for all time steps: drawing random numbers is slow on a CPU.
        mask = F.dropout(torch.ones_like(hidden[0]), self.dropout, self.training)
        return self.output(hidden * mask), state


class GRU(LSTM):
    cell = nn.GRU
