"""What turns short texts into vectors: ONNX Runtime, or else sentence-transformers."""

import json
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from docsim.embedding.download import PURPOSE, needs_torch
from docsim.errors import needs_extra
from docsim.runtime import Array

_WINDOW = 256  # Tokens, for a model that does not say. Sentence models are trained on no more.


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
        pooling = _config(folder / "1_Pooling" / "config.json")
        self._takes_first = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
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
        return states if states.ndim == 1 else states[0] if self._takes_first else states.mean(axis=0)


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


def _config(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}
