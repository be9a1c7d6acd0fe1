"""Finds a model's files: in a folder, in Hugging Face's cache, or on the hub. Only this module uses the network."""

import os
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path

from docsim.errors import InputError, UsageError, needs_extra, reporting

# Best first. Quantised weights are twice as fast on a CPU, and rank as well.
_WEIGHTS = [
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
    "model.safetensors",
    "pytorch_model.bin",
]
_DESCRIPTIONS = ["*.json", "*.txt", "*.model"]
_LAYERS = ["[0-9]_*/*.safetensors", "[0-9]_*/*.bin"]  # Those that sentence-transformers puts after the pooling.
PURPOSE = '`similarity="meaning"`'


def find_model(name: str) -> tuple[Path, Path]:
    """Its folder, and the file of its weights. A model that was downloaded before needs no network."""
    if os.path.isdir(folder := Path(name).expanduser()):
        return folder, folder / _choose(name, [one for one in _WEIGHTS if (folder / one).is_file()])
    if name.startswith("<"):
        raise UsageError(f"The index was built with a Python object, {name}, as its model. Give that as `model`.")
    if os.path.isabs(name) or name.startswith((".", "~")):
        raise UsageError(f"The model's folder {name} does not exist. Name the right one with `model`.")
    with needs_extra("meaning", PURPOSE):
        import huggingface_hub as hub

    with reporting(Exception, lambda error: _failed(name, error)):
        for weights in _WEIGHTS:
            if isinstance(path := hub.try_to_load_from_cache(name, weights), str):
                return Path(path).parents[weights.count("/")], Path(path)
        about = hub.model_info(name)
        files = [file.rfilename for file in about.siblings or []]
        weights = _choose(name, files)
        patterns = [*_DESCRIPTIONS, f"{weights}_data", *_LAYERS * (not weights.endswith(".onnx"))]
        # The weights come last, so that a cache that has them has all.
        for file in [*(file for file in files if any(fnmatch(file, pattern) for pattern in patterns)), weights]:
            path = hub.hf_hub_download(name, file)
        return Path(str(path)).parents[weights.count("/")], Path(str(path))


def needs_torch(name: str) -> UsageError:
    return UsageError(
        f"The model {name} has no ONNX file, so it needs sentence-transformers, which is not installed. "
        "Run: pip install sentence-transformers"
    )


def _choose(name: str, files: list[str]) -> str:
    weights = next((one for one in _WEIGHTS if one in files), None)
    if weights is None:
        raise UsageError(f"{name} is no model that docsim can use: it has none of the files {', '.join(_WEIGHTS)}.")
    if not weights.endswith(".onnx") and not find_spec("sentence_transformers"):
        raise needs_torch(name)
    return weights


def _failed(name: str, error: Exception) -> Exception:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404) or type(error).__name__ == "HFValidationError":
        return UsageError(
            f"`model` {name!r} is no folder, and Hugging Face has no such model or does not let you have it"
            f"{f' (HTTP {status})' if status else ''}. Check the name; for a private model, set HF_TOKEN."
        )
    cause = str(error).strip().partition("\n")[0].rstrip(".")[:200] or type(error).__name__
    return InputError(
        f"The model {name} could not be downloaded ({cause}). Try again, or download it elsewhere and name its "
        "folder with `model`."
    )
