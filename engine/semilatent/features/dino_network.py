"""The DINOv2 network. This is the only module that imports the neural extra."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from transformers import Dinov2Model
from transformers.utils import logging

from semilatent.errors import SemilatentError

MODEL = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"  # Stored words hold for these weights alone.

_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
_SPREAD = 255 * np.array([0.229, 0.224, 0.225], np.float32)


@dataclass(frozen=True)
class Network:
    model: torch.nn.Module
    device: str
    precision: torch.dtype

    def tokens(self, pictures: np.ndarray) -> np.ndarray:
        """(n, 1 + patches, 384) float32, from (n, side, side, 3) uint8."""
        torch.set_num_threads(1)  # Batches are spread over the cores, so each stays serial.
        pixels = torch.from_numpy((pictures - _MEAN) / _SPREAD).permute(0, 3, 1, 2)
        batches = pixels.split(1) if self.device == "cpu" else [pixels]  # One stays in the cache.
        with torch.inference_mode():
            found = [self.model(batch.to(self.device, self.precision)) for batch in batches]
            return torch.cat([one.last_hidden_state for one in found]).float().cpu().numpy()


class _Int8Linear(torch.nn.Module):
    """A linear layer in 8 bits. Each token has its own scale, as a few are far larger than most."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        weights = layer.weight.detach()
        self._scales, self._bias = weights.abs().amax(1).clamp(1e-9) / 127, layer.bias.detach()
        whole = (weights / self._scales[:, None]).round().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(whole, None)
        self._zeros = torch.zeros(len(weights), dtype=torch.long)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        rows = tokens.flatten(0, -2)
        steps = rows.abs().amax(1, keepdim=True).clamp_(1e-9) / 127
        given = (rows / steps).add_(128.5).to(torch.uint8), 1.0, 128  # Values, scale and zero
        weights = self._packed, self._scales, self._zeros, None
        plain_output = 1.0, 0, torch.float32, "none", (), ""
        found = torch.ops.onednn.qlinear_pointwise(*given, *weights, *plain_output)
        return torch.addcmul(self._bias, found, steps, out=found).view(*tokens.shape[:-1], -1)


@cache
def loaded() -> Network:
    """On a GPU if there is one, and else in the quickest numbers that the CPU multiplies itself."""
    if torch.cuda.is_available():
        return load("cuda", torch.float32)
    has = torch.cpu.get_capabilities()
    if has.get("avx512_bf16"):
        return load("cpu", torch.bfloat16)
    return load(
        "cpu", torch.int8 if has.get("avx512_vnni") or has.get("avx_vnni") else torch.float32
    )


def load(device: str, precision: torch.dtype) -> Network:
    """With int8, all but the linear layers stay in float32."""
    logging.disable_progress_bar()
    floats = precision if precision.is_floating_point else torch.float32
    model = Dinov2Model.from_pretrained(_folder(), dtype=floats).to(device).eval()
    if precision == torch.int8:
        for name, layer in list(model.named_modules()):
            if isinstance(layer, torch.nn.Linear):
                model.set_submodule(name, _Int8Linear(layer))
    return Network(model, device, floats)


def _folder() -> Path:
    """Files of a fixed revision that are in the cache are taken without a connection."""
    try:
        hf_hub_download(MODEL, "config.json", revision=REVISION)
        return Path(hf_hub_download(MODEL, "model.safetensors", revision=REVISION)).parent
    except Exception as error:  # The client passes on the errors of several transports.
        raise SemilatentError(
            f"The model {MODEL} (90 MB) cannot be fetched from Hugging Face "
            f"({type(error).__name__}). Go online once, or choose modalities without dino."
        ) from error
