"""Muon for the weight matrices and AdamW for the rest.

torch.optim.Muon takes no convolutions and always computes in bfloat16, which is several times
slower on CPUs that lack it. Any torch.optim class also adds 1.5 s of imports to every stage.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam

_MOMENTUM = 0.92
_POLYNOMIAL = 3.4445, -4.775, 2.0315  # Keller Jordan's Newton–Schulz coefficients
_ITERATIONS = 3


def orthogonalise(matrices: Tensor) -> Tensor:
    """Pushes the singular values of [count, rows, columns] towards 1, for rows ≤ columns."""
    linear, cubic, quintic = _POLYNOMIAL
    x: Tensor = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        factor = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        x = torch.baddbmm(x, factor, x, beta=linear)
    return x


class Muon:
    """Momentum, with each matrix's update made nearly orthogonal."""

    def __init__(self, matrices: Sequence[Tensor], dtype: torch.dtype) -> None:
        self.dtype = dtype
        self.groups: dict[torch.Size, list[Tensor]] = {}  # Equal shapes share one batched product.
        for matrix in matrices:
            self.groups.setdefault(matrix.shape, []).append(matrix)
        self.state = [torch.zeros_like(torch.stack(g).flatten(2)) for g in self.groups.values()]

    @torch.no_grad()
    def step(self, rate: float, decay: float) -> None:
        for group, momentum in zip(self.groups.values(), self.state, strict=True):
            gradients = torch.stack([p * 0 if p.grad is None else p.grad for p in group]).flatten(2)
            momentum.lerp_(gradients, 1 - _MOMENTUM)
            ahead = gradients.lerp_(momentum, _MOMENTUM).to(self.dtype)
            _, rows, columns = ahead.shape
            updates = orthogonalise(ahead) if rows <= columns else orthogonalise(ahead.mT).mT
            size = 0.2 * max(rows, columns) ** 0.5  # about that of Adam's steps
            for matrix, update in zip(group, updates, strict=True):
                if matrix.grad is not None:
                    matrix.mul_(1 - rate * decay)
                    matrix.add_(update.view(matrix.shape), alpha=-rate * size)


class Adam:
    """`share` scales the rate that it is given."""

    def __init__(self, parameters: Sequence[Tensor], share: float = 1) -> None:
        self.share = share
        self.slots = [
            (p, *[torch.zeros_like(p) for _ in range(2)], p.new_zeros(())) for p in parameters
        ]
        self.state = [tensor for _, *moments in self.slots for tensor in moments]

    @torch.no_grad()
    def step(self, rate: float, decay: float) -> None:
        rows = [(p, p.grad, *moments) for p, *moments in self.slots if p.grad is not None]
        if rows:
            parameters, gradients, means, squares, steps = map(list, zip(*rows, strict=True))
            adam(
                *(parameters, gradients, means, squares, [], steps),
                fused=True,
                decoupled_weight_decay=True,
                amsgrad=False,
                maximize=False,
                beta1=0.9,
                beta2=0.99,
                eps=1e-8,
                lr=rate * self.share,
                weight_decay=decay,
            )
