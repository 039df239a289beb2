"""Quantisers for training. Each computes what QONNX's Quant computes, so that export loses nothing."""

import math

import torch
from torch import nn


def straight_through(value: torch.Tensor, rounded: torch.Tensor) -> torch.Tensor:
    """Exactly `rounded` going forward, with the gradient of `value`."""
    return rounded.detach() + (value - value.detach())


class ActivationQuantiser(nn.Module):
    """Unsigned levels spread evenly from 0 to `top`. Clipping at 0 stands in for a ReLU."""

    def __init__(self, bits: int, top: float):
        super().__init__()
        self.bits = bits
        self.scale = top / (2**bits - 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        levels = (x / self.scale).clamp(0, 2**self.bits - 1)
        return straight_through(levels, levels.round()) * self.scale


class WeightQuantiser(nn.Module):
    """Symmetric levels (ternary at 2 bits), for use with `torch.nn.utils.parametrize`.

    The scale is a power of two, which keeps float32 sums exact in every framework.
    """

    def __init__(self, bits: int, weight: torch.Tensor):
        super().__init__()
        self.bits = bits
        self.limit = 2 ** (bits - 1) - 1
        self.scale = 2.0 ** round(math.log2(weight.abs().max().item() / self.limit))

    def forward(self, weight: torch.Tensor) -> torch.Tensor:
        if self.training:
            # A latent weight far outside the range could never change level again.
            weight.data.clamp_(-self.limit * self.scale, self.limit * self.scale)
        levels = (weight / self.scale).clamp(-self.limit, self.limit)
        return straight_through(levels, levels.round()) * self.scale


def quantised(layer: nn.Conv2d | nn.Linear, bits: int) -> nn.Module:
    """The same layer, with its weights quantised on every use."""
    return nn.utils.parametrize.register_parametrization(
        layer, "weight", WeightQuantiser(bits, layer.weight)
    )
