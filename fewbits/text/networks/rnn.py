"""The recurrent network over bytes, in floating point, for training."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewbits.modelfile import ModelFile


class CharRNN(nn.Module):
    def __init__(self, cell: str, layers: int, hidden: int, embedding: int) -> None:
        super().__init__()
        self.config = {"cell": cell, "layers": layers, "hidden": hidden, "embedding": embedding}
        self.embedding = nn.Embedding(256, embedding)
        self.rnn = {"lstm": nn.LSTM, "gru": nn.GRU}[cell](embedding, hidden, layers)
        self.output = nn.Linear(hidden, 256)

    def to_file(self) -> ModelFile:
        arrays = {name: tensor.numpy() for name, tensor in self.state_dict().items()}
        return ModelFile.build("text", self.config, arrays)

    def forward(
        self, text: Tensor, state: Any = None, dropout: float = 0, weight_dropout: float = 0
    ) -> tuple[Tensor, Any]:
        """Bytes [time, batch] → logits of the next byte [time, batch, 256], and the new state."""
        dropped = {
            name: F.dropout(weight, weight_dropout)
            for name, weight in self.rnn.named_parameters()
            if weight_dropout and name.startswith("weight_hh")
        }
        inputs = F.dropout(self.embedding(text), dropout / 2)
        if torch.is_autocast_enabled(text.device.type):
            inputs = inputs.bfloat16()
        if dropped:
            hidden, state = torch.func.functional_call(self.rnn, dropped, (inputs, state))
        else:
            hidden, state = self.rnn(inputs, state)
        # One mask for all time steps: drawing random numbers is slow on a CPU.
        mask = F.dropout(torch.ones_like(hidden[0]), dropout)
        return self.output(hidden * mask).float(), state
