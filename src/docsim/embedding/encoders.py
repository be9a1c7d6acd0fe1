"""What turns short texts into vectors: ONNX Runtime, or else sentence-transformers."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from docsim.embedding.download import PURPOSE, needs_torch
from docsim.errors import needs_extra
from docsim.runtime import Array

_WINDOW = 256  # Tokens, for a model that does not say. Sentence models are trained on no more.
# From the vectors of a text's tokens to its own, by the names in sentence-transformers' newer and older files.
_POOLINGS: dict[tuple[str, str], Callable[[Array], Array]] = {
    ("mean", "mean_tokens"): lambda states: states.mean(axis=0),
    ("mean_sqrt_len_tokens", "mean_sqrt_len_tokens"): lambda states: states.mean(axis=0),  # Only the length differs.
    ("weightedmean", "weightedmean_tokens"): lambda states: np.arange(1, len(states) + 1) @ states,
    ("max", "max_tokens"): lambda states: states.max(axis=0),
    ("cls", "cls_token"): lambda states: states[0],
    ("lasttoken", "lasttoken"): lambda states: states[-1],
}


class Encoder(Protocol):
    def encode(self, texts: list[str], /) -> Any:
        """A vector for each text, in any form that NumPy takes for a matrix."""


class OnnxEncoder:
    """Any threads may call it at once. Each text runs alone, so its vector does not depend on a batch."""

    def __init__(self, folder: Path, weights: Path) -> None:
        with needs_extra("meaning", PURPOSE):
            import onnxruntime
            from tokenizers import Tokenizer

        positions = _config(folder / "config.json").get("max_position_embeddings", _WINDOW + 2) - 2
        self.max_seq_length = _config(folder / "sentence_bert_config.json").get("max_seq_length") or min(
            _WINDOW, positions
        )
        self._pool = pooling_of(_config(folder / "1_Pooling" / "config.json"))
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(self.max_seq_length)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self._inputs = [one.name for one in self._session.get_inputs()]
        outputs = [one.name for one in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def encode(self, texts: list[str]) -> Array:
        return np.array([self._encode(text) for text in texts])

    def _encode(self, text: str) -> Array:
        ids = np.array([self.tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run([self._output], {name: known[name] for name in self._inputs})[0][0]
        return states if states.ndim == 1 else self._pool(states)


class TorchEncoder:
    """Each text runs alone here too."""

    def __init__(self, folder: Path, name: str) -> None:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise needs_torch(name) from None
        self._model = SentenceTransformer(str(folder), local_files_only=True)
        self.tokenizer, self.max_seq_length = self._model.tokenizer, self._model.max_seq_length

    def encode(self, texts: list[str]) -> Array:
        return self._model.encode(texts, batch_size=1, show_progress_bar=False)


def pooling_of(config: dict[str, Any]) -> Callable[[Array], Array]:
    """The mean, if the model does not say. Raises ValueError for a kind that is not known, or for several at once."""
    named = config.get("pooling_mode") or [
        name.removeprefix("pooling_mode_") for name, is_on in config.items() if "pooling_mode_" in name and is_on
    ]
    modes = [named] if isinstance(named, str) else named or ["mean"]
    for names, pool in _POOLINGS.items():
        if len(modes) == 1 and modes[0] in names:
            return pool
    raise ValueError(f"it pools by {' and '.join(modes)}")


def _config(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}
