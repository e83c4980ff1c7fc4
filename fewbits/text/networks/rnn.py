"""The course's recurrent networks. These two have exact twins."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewbits.text.networks.base import TextNetwork


class LSTM(TextNetwork):
    cell: type[nn.LSTM | nn.GRU] = nn.LSTM

    def __init__(self, layers: int, hidden: int, embedding: int) -> None:
        super().__init__(layers, hidden, embedding)
        self.embedding = nn.Embedding(256, embedding)
        self.rnn = self.cell(embedding, hidden, layers)
        self.output = nn.Linear(hidden, 256)

    def forward(self, text: Tensor, state: Any) -> tuple[Tensor, Any]:
        dropped = {
            name: F.dropout(weight, self.weight_dropout)
            for name, weight in self.rnn.named_parameters()
            if self.training and self.weight_dropout and name.startswith("weight_hh")
        }
        inputs = F.dropout(self.embedding(text), self.dropout / 2, self.training)
        if torch.is_autocast_enabled(text.device.type):
            inputs = inputs.bfloat16()
        if dropped:
            hidden, state = torch.func.functional_call(self.rnn, dropped, (inputs, state))
        else:
            hidden, state = self.rnn(inputs, state)
        # One mask for all time steps: drawing random numbers is slow on a CPU.
        mask = F.dropout(torch.ones_like(hidden[0]), self.dropout, self.training)
        return self.output(hidden * mask), state


class GRU(LSTM):
    cell = nn.GRU
