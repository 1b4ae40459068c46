"""Where in a model two GPUs part."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch

from hawk.exc import UsageError
from hawk.tensorcore._records import Profile
from hawk.tensorcore._torch import simulate

_Gpu: TypeAlias = str | os.PathLike[str] | Profile


@dataclass(frozen=True)
class Layer:
    """How one run of a module differs between two GPUs."""

    name: str
    elements: int
    different: int
    relative_error: float
    """The norm of the difference, over that of the first GPU's output."""


def compare_layers(
    model: Any,
    *inputs: Any,
    gpus: tuple[_Gpu, _Gpu],
    recipes: tuple[str, str] = ("", ""),
    **keywords: Any,
) -> list[Layer]:
    """Runs a model on two simulated GPUs, and compares what each of its modules returns, in the
    order in which they finish. The GPUs part at the first layer with `different` above 0."""
    first, second = (
        _outputs(model, inputs, keywords, *each) for each in zip(gpus, recipes, strict=True)
    )
    layers = []
    # A model that chooses by its values, as one with experts does, may go separate ways.
    for (name, ours), (other_name, theirs) in zip(first, second, strict=False):
        if name != other_name or ours.shape != theirs.shape:
            break
        is_different = (ours != theirs) & ~(ours.isnan() & theirs.isnan())
        difference = (ours.double() - theirs.double())[is_different].norm()
        size = ours.double()[ours.isfinite()].norm()
        layers.append(
            Layer(
                name,
                ours.numel(),
                int(is_different.sum()),
                float(difference / size) if difference != 0 else 0.0,
            )
        )
    return layers


def _outputs(
    model: Any, inputs: tuple[Any, ...], keywords: dict[str, Any], gpu: _Gpu, recipe: str
) -> list[tuple[str, Any]]:
    if not isinstance(model, torch.nn.Module):
        raise UsageError(f"the model is a {type(model).__name__}, and must be a torch.nn.Module")
    outputs = []

    def keep(name: str, module: Any, given: Any, output: Any) -> None:
        tensor = output[0] if isinstance(output, (tuple, list)) and output else output
        if isinstance(tensor, torch.Tensor) and tensor.is_floating_point():
            outputs.append((name or "(model)", tensor.detach().clone()))

    hooks = [
        module.register_forward_hook(functools.partial(keep, name))
        for name, module in model.named_modules()
    ]
    try:
        # Both runs draw the same random numbers, so that dropout makes no difference.
        with torch.random.fork_rng(devices=[]), torch.no_grad(), simulate(gpu, recipe=recipe):
            model(*inputs, **keywords)
    finally:
        for hook in hooks:
            hook.remove()
    return outputs
