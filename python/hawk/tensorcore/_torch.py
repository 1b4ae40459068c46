"""PyTorch's matrix products, with a GPU's bits."""

from __future__ import annotations

import os
import re
import warnings
from collections import Counter
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from hawk import tensorcore

_FORMATS = {
    torch.float16: "fp16",
    torch.bfloat16: "bf16",
    torch.float32: "tf32",
    torch.float64: "fp64",
}
# How many of each operation's arguments come before the two factors.
_PRODUCTS = {"mm": 0, "bmm": 0, "addmm": 1, "baddbmm": 1}
# In inference mode these arrive whole, and otherwise as the products above.
_COMPOSITES = ("linear", "matmul", "einsum", "tensordot")
# A GPU may use its tensor cores for an operation with such a name.
_OTHER_PRODUCT = re.compile(
    r"conv|attention|transformer|rnn|lstm|gru|matmul|^(bi|_tri)linear"
    r"|(^|_)(linear|v?dot|(b?add)?b?m[mv])(_| |$)"
)
# These give the same bits everywhere, since they only make, move or choose numbers.
_WITHOUT_ARITHMETIC = {
    *(
        "_unsafe_view",
        "_to_copy",
        "arange",
        "cat",
        "clone",
        "contiguous",
        "copy",
        "embedding",
        "empty",
        "empty_like",
    ),
    *(
        "fill",
        "full",
        "index",
        "index_select",
        "lift_fresh",
        "masked_fill",
        "neg",
        "ones",
        "relu",
        "stack",
        "tril",
        "triu",
    ),
    *("where", "zero", "zeros", "zeros_like", "ones_like", "new_empty", "new_zeros", "gather"),
}


class Simulation(TorchDispatchMode):  # type: ignore[misc]
    """The context that `simulate` returns. Printing it says what was and was not simulated."""

    def __init__(self, gpu: tensorcore.Profile, recipe: str) -> None:
        super().__init__()
        self._gpu, self._recipe = gpu, recipe
        self.simulated: Counter[str] = Counter()
        """How often each operation gave the GPU's bits."""
        self.on_cpu: Counter[str] = Counter()
        """How often each operation on floats stayed the CPU's, and so may differ from a GPU's."""
        self._missed_products: set[str] = set()
        self._warns = True

    def __str__(self) -> str:
        def listed(counts: Counter[str]) -> str:
            return ", ".join(f"{name} ({count})" for name, count in counts.most_common()) or "none"

        simulated = f"With the bits of {self._gpu.name}: {listed(self.simulated)}"
        return f"{simulated}\nLeft to the CPU: {listed(self.on_cpu)}"

    def __exit__(self, *raised: Any) -> None:
        super().__exit__(*raised)
        if self._warns and self._missed_products and raised[0] is None:
            names = ", ".join(sorted(self._missed_products))
            warnings.warn(
                f"these products were not simulated: {names}", RuntimeWarning, stacklevel=2
            )

    def __torch_dispatch__(
        self,
        operation: Any,
        types: Any,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs, name = kwargs or {}, operation.overloadpacket.__name__.removesuffix("_")
        if name in _COMPOSITES:
            with self._inner():
                if (result := operation.decompose(*args, **kwargs)) is not NotImplemented:
                    return result
        if name in _PRODUCTS and len(args) == _PRODUCTS[name] + 2:
            if not (why_not := self._why_not(args[-1])):
                self.simulated[name] += 1
                return self._multiply(operation, args, kwargs)
            name = f"{name} {why_not}"
        result = operation(*args, **kwargs)
        first = result[0] if isinstance(result, (tuple, list)) and result else result
        is_view = any(
            each.alias_info and not each.alias_info.is_write for each in operation._schema.returns
        )
        if (
            isinstance(first, torch.Tensor)
            and first.is_floating_point()
            and not is_view
            and name not in _WITHOUT_ARITHMETIC
        ):
            self.on_cpu[name] += 1
            if _OTHER_PRODUCT.search(name):
                self._missed_products.add(name)
        return result

    def _inner(self) -> Simulation:
        """A context that counts for this one, which is left while it handles an operation."""
        inner = Simulation(self._gpu, self._recipe)
        inner.simulated, inner.on_cpu, inner._warns = self.simulated, self.on_cpu, False
        inner._missed_products = self._missed_products
        return inner

    def _why_not(self, factor: Any) -> str:
        dtype = str(factor.dtype).removeprefix("torch.")
        if factor.dtype == torch.float32 and not torch.backends.cuda.matmul.allow_tf32:
            return "in float32 without allow_tf32"
        has_mode = any(mode.input == _FORMATS.get(factor.dtype) for mode in self._gpu.modes)
        return "" if has_mode and factor.layout == torch.strided else f"in {dtype}"

    def _multiply(self, operation: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        *addend, a, b = args
        if (
            any(each.dtype != a.dtype for each in args)
            or {a.dim(), b.dim()} != {3 if "bmm" in operation.__name__ else 2}
            or a.shape[:-2] != b.shape[:-2]
        ):
            return operation(*args, **kwargs)  # PyTorch says what is wrong.
        alpha, beta = kwargs.get("alpha", 1), kwargs.get("beta", 1)
        if a.dtype == torch.float64:
            d = tensorcore.matmul(a, b, gpu=self._gpu)
            d = alpha * d + beta * addend[0] if addend and beta != 0 else alpha * d
        else:
            library = {"alpha": alpha, "beta": beta} if addend else {}
            d = tensorcore.matmul(
                a,
                b,
                *addend,
                gpu=self._gpu,
                output=a.dtype,
                accumulate="fp32",
                recipe=self._recipe,
                **library,
            )
        if "out" in kwargs:
            return kwargs["out"].resize_(d.shape).copy_(d)
        return addend[0].copy_(d) if operation.overloadpacket.__name__.endswith("_") else d


def simulate(
    gpu: str | os.PathLike[str] | tensorcore.Profile | None = None, *, recipe: str = ""
) -> Simulation:
    """A context in which `linear`, `matmul`, `bmm` and `addmm` give a GPU's bits, all by the one
    recipe. float32 products are simulated only if PyTorch allows tf32, as on a GPU."""
    return Simulation(tensorcore.find_profile(gpu), recipe)
