"""A small Transformer. Its state is each layer's latest keys and values, as in Transformer-XL, and
it knows places only by their distance, as in ALiBi. So it reads on for ever."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewbits.text.networks.base import TextNetwork

_WINDOW = 64  # bytes that one layer looks at
_HEADS = 4
_JOINED = 4  # The input sees this many bytes, which saves attention from learning to spell.
State = tuple[Tensor, list[Tensor]]  # the last bytes, and each layer's memory


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        inner = _HEADS * max(width // _HEADS, 1)
        self.ask, self.answer = nn.Linear(width, 3 * inner), nn.Linear(inner, width)
        self.widen, self.narrow = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)
        for last in (self.answer, self.narrow):  # so that the layer starts as no change
            nn.init.zeros_(last.weight)

    def forward(self, x: Tensor, memory: Tensor | None, bias: Tensor) -> tuple[Tensor, Tensor]:
        """x is [lanes, time, width], and memory [keys and values, lanes, heads, time, size]."""
        asked = self.ask(_normed(x)).unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        memory = asked[1:] if memory is None else torch.cat([memory, asked[1:]], 3)
        scores = asked[0] @ memory[0].mT * asked.shape[4] ** -0.5 + bias
        x = x + self.answer((scores.softmax(3) @ memory[1]).transpose(1, 2).flatten(2))
        return x + self.narrow(self.widen(_normed(x)).relu()), memory[:, :, :, 1 - _WINDOW :]


class Transformer(TextNetwork):
    def __init__(self, layers: int, hidden: int, embedding: int) -> None:
        super().__init__(layers, hidden, embedding)
        self.embedding = nn.Embedding(256, embedding)
        self.join = nn.Linear(_JOINED * embedding, hidden)
        self.layers = nn.ModuleList(Layer(hidden) for _ in range(layers))
        self.output = nn.Linear(hidden, 256)

    def forward(self, text: Tensor, state: State | None) -> tuple[Tensor, State]:
        before = state[0] if state else text.new_zeros(_JOINED - 1, text.shape[1])
        seen, memories = torch.cat([before, text]), []
        x = self.join(self.embedding(seen.T.unfold(1, _JOINED, 1)).flatten(2))
        bias = _distance_bias(len(text), state[1][0].shape[3] if state else 0, text.device)
        for number, layer in enumerate(self.layers):
            x = F.dropout(x, self.dropout, self.training)
            x, memory = layer(x, state[1][number] if state else None, bias.to(x.dtype))
            memories.append(memory)
        return self.output(_normed(x)).transpose(0, 1), (seen[1 - _JOINED :], memories)


def _normed(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


def _distance_bias(new: int, remembered: int, device: torch.device) -> Tensor:
    """[heads, new, remembered + new]. Each head forgets at its own rate, and none sees ahead."""
    places = torch.arange(remembered + new, device=device)
    distance = places[remembered:, None] - places
    slopes = 3.0 ** -torch.arange(1, _HEADS + 1, device=device)[:, None, None]
    return (-slopes * distance).masked_fill((distance < 0) | (distance >= _WINDOW), -torch.inf)
