"""The engine's networks and mixture in PyTorch, to train the weights that they start from."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from fewbits.lossless.engine.mixture import FLOOR, MAX_LOG_SCALE, RULED_OUT
from fewbits.lossless.engine.network import Matrices
from fewbits.lossless.engine.work import LOGISTICS, MEANS, PARTS, SCALES


class Network(nn.Module):
    def __init__(self, matrices: Matrices) -> None:
        super().__init__()
        self.matrices = nn.ParameterList(torch.tensor(matrix) for matrix in matrices)

    def forward(self, inputs: Tensor, edges: Tensor, guesses: Tensor) -> Tensor:
        """The bits of each sample, given the three parts of the engine's notes. In each, the last
        axis is the samples, which makes the mixture's small sums quick."""
        *hidden, last = self.matrices
        with torch.autocast(inputs.device.type, enabled=False):  # A mean needs more than 8 bits.
            for matrix in hidden:
                inputs = (matrix.T @ inputs).relu()
            outputs = last.T @ inputs
        logits = torch.cat(
            [outputs[:LOGISTICS], outputs[LOGISTICS:PARTS] - RULED_OUT * (guesses < 0)]
        )
        inverse = outputs[SCALES:].clamp(-MAX_LOG_SCALE, MAX_LOG_SCALE).exp2() * math.log(2)
        start, end = (edges[:, None] - outputs[MEANS:SCALES]) * inverse
        # The difference of two sigmoids, in a form that keeps its precision in the tails.
        inside = end.sigmoid() * (-start).sigmoid() * -((edges[0] - edges[1]) * inverse).expm1()
        shares = (logits * math.log(2)).softmax(0)
        return -((shares * torch.cat([inside, guesses.clamp(min=0)])).sum(0) + FLOOR).log2()


def matrices_of(networks: Sequence[Network]) -> list[Matrices]:
    return [[matrix.detach().numpy() for matrix in each.matrices] for each in networks]
