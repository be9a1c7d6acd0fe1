"""A model as the rest of docsim sees it: records' texts in, unit vectors out."""

import hashlib
import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from docsim.embedding.centring import as_units
from docsim.embedding.download import PURPOSE, find_model
from docsim.embedding.encoders import Encoder, OnnxEncoder, TorchEncoder
from docsim.embedding.windows import Windows
from docsim.errors import InputError, UsageError, needs_extra, reporting
from docsim.records import FIELD_GAP
from docsim.runtime import Array, bounds_of
from docsim.settings import DEFAULT_MODEL, SimilaritySettings
from docsim.text.markup import plain_text

_METHOD = b"1"  # Change it with anything that changes a text's vector, so that no cache gives the old one.
_SAME_MODEL = 0.97  # One model's vectors differ this little between processors, and between int8 and floats.


class Encoded(NamedTuple):
    units: Array
    is_cut: Array


class Witness(NamedTuple):
    """A record that was embedded before, by which to tell whether a model is the same."""

    text: str
    unit: Array
    owner: str  # For a message: what has this vector, and from where.


def text_to_embed(fields: Iterable[str | None]) -> str:
    """As when a collection is split into words, a lone surrogate becomes a question mark."""
    text = FIELD_GAP.join(filter(None, (plain_text(field).strip() for field in fields if field)))
    return text.encode(errors="replace").decode()


class Model:
    """Nothing is downloaded or loaded until it is needed. Any threads may share one."""

    def __init__(self, given: Any) -> None:
        self.given = DEFAULT_MODEL if given is None else given
        self.is_object = not isinstance(self.given, str)
        self.name: str = f"<{type(given).__name__}>" if self.is_object else self.given
        self._lock = threading.RLock()

    @cached_property
    def fingerprint(self) -> str | None:
        """Of its files, wherever they lie. An object has one only if it has a `name`."""
        total = hashlib.sha256(_METHOD)
        if self.is_object:
            if not isinstance(name := getattr(self.given, "name", None), str):
                return None
            total.update(f"{self.name} {name}".encode(errors="replace"))
        else:
            folder, weights = self._files
            for path in [weights, *sorted([*folder.glob("*.json"), *folder.glob("[0-9]_*/*")])]:
                with self._reporting(), path.open("rb") as file:
                    total.update(hashlib.file_digest(file, "sha256").digest())
        return total.hexdigest()[:32]

    @property
    def is_parallel(self) -> bool:
        """Whether several threads can encode at once. Any other model is called by one at a time."""
        return not self.is_object and self._files[1].suffix == ".onnx"

    def prepare(self) -> None:
        """Raise now, before any input is read, if the model cannot be had."""
        if not self.is_object:
            with needs_extra("meaning", PURPOSE):
                import tokenizers  # noqa: F401
            _ = self._files

    def encode(self, texts: list[str]) -> Encoded:
        """A long text's vector is the mean of its windows'."""
        with self._lock:
            encoder, windows = self._loaded
        with self._reporting():
            divided = list(map(windows.divide, texts))
            pieces = [piece for one in divided for piece in one.texts]
            with nullcontext() if self.is_parallel else self._lock:
                answer = encoder.encode(pieces)
        units = as_units(self._as_matrix(answer, len(pieces)))
        sums = np.add.reduceat(units, bounds_of([len(one.texts) for one in divided])[:-1], dtype=np.float32)
        return Encoded(as_units(sums), np.array([one.is_cut for one in divided]))

    def check(self, witness: Witness) -> None:
        """Raise UsageError unless this model gives the witness's vector."""
        [own], other = self.encode([witness.text]).units.astype(float), witness.unit.astype(float)
        if len(own) != len(other) or own @ other < _SAME_MODEL * (other @ other):
            raise UsageError(
                f"{witness.owner}, and the model {self.name} gives other vectors, which cannot be compared with those. "
                "Use the same model, or build the index again with this one."
            )

    @cached_property
    def _files(self) -> tuple[Path, Path]:
        return find_model(self.name)

    @cached_property
    def _loaded(self) -> tuple[Encoder, Windows]:
        encoder: Any = self.given
        with self._reporting():
            if not self.is_object:
                folder, weights = self._files
                encoder = OnnxEncoder(folder, weights) if self.is_parallel else TorchEncoder(folder, self.name)
            return encoder, Windows(encoder)

    def _as_matrix(self, answer: Any, count: int) -> Array:
        problem = UsageError(f"The model {self.name} must give one vector of numbers for each text, all of one length.")
        with reporting((TypeError, ValueError), lambda _: problem):
            matrix = np.asarray(answer, np.float32)
        if matrix.ndim != 2 or len(matrix) != count or not matrix.size:
            raise problem
        return matrix

    def _reporting(self) -> AbstractContextManager[None]:
        """The libraries raise plain Exceptions. What the user's own object raises is left as it is."""

        def report(error: Exception) -> InputError:
            cause = str(error).strip().partition("\n")[0].rstrip(".")[:300]
            return InputError(f"The model {self.name} in {self._files[0]} is damaged or of an unknown kind ({cause}).")

        return nullcontext() if self.is_object else reporting(Exception, report)


def model_for(settings: SimilaritySettings, is_needed: bool) -> Model | None:
    """The one that these settings ask for, if any. If it `is_needed` for sure, it is fetched now, before any work."""
    if settings.similarity != "meaning" or settings.vectors_column is not None:
        return None
    model = Model(settings.model)
    if is_needed:
        model.prepare()
    return model
