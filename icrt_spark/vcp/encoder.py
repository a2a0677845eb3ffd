"""The frozen, pretrained text encoder that our model starts from."""

import os
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from icrt_spark.errors import PlatformError

# Activations of a CPU batch this size stay in cache; a GPU needs more to be kept busy.
BATCH_TOKENS = {"cpu": 2048, "cuda": 32_768}

if os.environ.get("OMP_WAIT_POLICY") != "PASSIVE":
    # Threads that spin while they wait must leave cores free.
    torch.set_num_threads(min(torch.get_num_threads(), max(1, (os.cpu_count() or 1) // 2)))


def half_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that the hardware computes in. An emulated one is slower than float32."""
    if device.type == "cuda":
        is_recent = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if is_recent else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None


class Encoder:
    """A Hugging Face model, by id or folder."""

    def __init__(self, name: str, device: str) -> None:
        self.device = torch.device(device)
        try:
            self.tokenizer, model = _load(name)
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise PlatformError(
                f"Cannot load the encoder {name}: {cause}\n"
                "Where it cannot be downloaded, fetch it on another machine with `hf download ID "
                "--local-dir FOLDER`, copy the folder to the driver and every executor, and name "
                "it with --set train.encoder=FOLDER."
            ) from error
        self.width: int = model.config.hidden_size
        self.checksum = _checksum(model)
        self.model = model.to(self.device, half_precision(self.device) or torch.float32).eval()

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str], tokens: int, pooling: str = "mean") -> np.ndarray:
        """Unit vectors, (texts, width). Texts of equal length share a batch, so none is padded."""
        vectors = np.zeros((len(texts), self.width), np.float32)
        if not texts:
            return vectors
        most = min(tokens, self.tokenizer.model_max_length)
        ids = self.tokenizer(list(texts), truncation=True, max_length=most)["input_ids"]
        lengths = np.array([len(row) for row in ids])
        for length in np.unique(lengths[lengths > 0]):
            rows = np.flatnonzero(lengths == length)
            step = max(1, BATCH_TOKENS[self.device.type] // length)
            for batch in np.split(rows, range(step, len(rows), step)):
                given = torch.tensor([ids[row] for row in batch], device=self.device)
                states = self.model(input_ids=given).last_hidden_state.float()
                pooled = states.mean(1) if pooling == "mean" else states[:, 0]
                vectors[batch] = torch.nn.functional.normalize(pooled).cpu().numpy()
        return vectors


load_encoder = lru_cache(maxsize=1)(Encoder)


def _load(name: str) -> tuple[Any, Any]:
    """A copy on disk comes first, so that a scheduled run does not depend on the hub."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    def load(**options: Any) -> tuple[Any, Any]:
        return (
            transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False, **options),
            transformers.AutoModel.from_pretrained(
                name, trust_remote_code=False, use_safetensors=True, **options
            ),
        )

    try:
        return load(local_files_only=True)
    except (OSError, ValueError):
        return load()


def _checksum(model: torch.nn.Module) -> str:
    """Tells two encoders of one name apart. An unused pooler is random where the file has none."""
    checksum = 0
    for name, weights in sorted(model.named_parameters()):
        if not name.startswith("pooler."):
            checksum = zlib.crc32(weights.detach().flatten()[:4096].float().numpy().data, checksum)
    return f"{checksum:08x}"
