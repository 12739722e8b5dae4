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
        with torch.inference_mode():
            found = self.model(pixels.to(self.device, self.precision)).last_hidden_state
            return found.float().cpu().numpy()


@cache
def loaded() -> Network:
    """On a GPU if there is one. A CPU that has bfloat16 uses it, and is over twice as quick."""
    if torch.cuda.is_available():
        return load("cuda", torch.float32)
    is_quick = torch.cpu.get_capabilities().get("avx512_bf16")
    return load("cpu", torch.bfloat16 if is_quick else torch.float32)


def load(device: str, precision: torch.dtype) -> Network:
    logging.disable_progress_bar()
    model = Dinov2Model.from_pretrained(_folder(), dtype=precision)
    return Network(model.to(device).eval(), device, precision)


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
