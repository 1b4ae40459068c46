"""Runs a small transformer as an A100 and as an H100 would, and plots where they differ."""

import torch
from matplotlib.figure import Figure
from torch import nn

from hawk import tensorcore

WIDTH, HEADS, TOKENS = 256, 4, 128


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first_norm, self.second_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(self.first_norm(x)).view(TOKENS, 3, HEADS, -1).permute(1, 2, 0, 3)
        mask = torch.full((TOKENS, TOKENS), -torch.inf, dtype=x.dtype).triu(1)
        scores = torch.baddbmm(mask, q, k.transpose(1, 2), alpha=q.shape[-1] ** -0.5)
        x = x + self.out((scores.softmax(-1) @ v).transpose(0, 1).reshape(TOKENS, WIDTH))
        return x + self.down(nn.functional.gelu(self.up(self.second_norm(x))))


def plot(layers: list[tensorcore.Layer], path: str) -> None:
    figure = Figure(figsize=(8, 4), layout="constrained")
    shares, errors = figure.subplots(2, sharex=True)
    shares.plot([100 * each.different / each.elements for each in layers], ".-")
    shares.set(
        title="A transformer in bf16, on an A100 and on an H100", ylabel="Numbers that differ, %"
    )
    errors.semilogy([each.relative_error or None for each in layers], ".-")
    ends = [place for place, each in enumerate(layers) if each.name.endswith("down")]
    errors.set(ylabel="Relative error", xlabel="Layers, up to the end of each block")
    errors.set_xticks(ends, map(str, range(1, len(ends) + 1)))
    figure.savefig(path, dpi=100)


def main() -> None:
    torch.manual_seed(0)
    model = nn.Sequential()
    model.add_module("blocks", nn.Sequential(*(Block() for _ in range(8))))
    model, x = model.bfloat16(), torch.randn(TOKENS, WIDTH).bfloat16()

    with torch.no_grad(), tensorcore.simulate("h100") as run:
        model(x)
    print(run)

    layers = tensorcore.compare_layers(model, x, gpus=("a100", "h100"))
    first, last = next(each for each in layers if each.different), layers[-1]
    print(f"They first part at {first.name}, in {first.different} of {first.elements} numbers.")
    print(f"At the end {last.different} of {last.elements} differ, by {last.relative_error:.2%}.")
    plot(layers, "divergence.png")


if __name__ == "__main__":
    main()
