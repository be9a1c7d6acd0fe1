"""Finds a model's files: in a folder, in Hugging Face's cache, or on the hub. Only this module uses the network."""

import os
from contextlib import suppress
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
        return folder, folder / _choose(name, _files_in(folder))
    if name.startswith("<"):
        raise UsageError(f"The index was built with a Python object, {name}, as its model. Give that as `model`.")
    if os.path.isfile(folder):
        raise UsageError(f"`model` {name} is a file. Name the model's folder, which also has its tokenizer.json.")
    if os.path.isabs(name) or name.startswith((".", "~")):
        raise UsageError(f"The model's folder {name} does not exist. Name the right one with `model`.")
    with needs_extra("meaning", PURPOSE):
        import huggingface_hub as hub

    with reporting(Exception, lambda error: _failed(name, error)):
        # Another program may have left only some of its files, or only weights that cannot be run here.
        for landmark in ("config.json", "tokenizer.json"):
            if isinstance(path := hub.try_to_load_from_cache(name, landmark), str):
                with suppress(UsageError):
                    return (folder := Path(path).parent), folder / _choose(name, _files_in(folder))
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
        f"ONNX Runtime cannot run the model {name}, so it needs sentence-transformers, which is not installed. "
        "Run: pip install sentence-transformers"
    )


def _files_in(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in [*folder.glob("*"), *folder.glob("*/*")] if path.is_file()]


def _choose(name: str, files: list[str]) -> str:
    if not (present := [one for one in _WEIGHTS if one in files]):
        raise UsageError(f"{name} is no model that docsim can use: it has none of the files {', '.join(_WEIGHTS)}.")
    obstacle = None if "tokenizer.json" in files else "it has no tokenizer.json"
    if any(fnmatch(file, "[0-9]_Dense/*") for file in files):
        obstacle = "its ONNX file lacks the layer after the pooling"
    weights = next((one for one in present if not (obstacle and one.endswith(".onnx"))), None)
    if weights is None:
        raise UsageError(f"{name} is no model that docsim can use: {obstacle}, and it has no model.safetensors.")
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
    if type(error).__name__ == "OfflineModeIsEnabled":
        return InputError(
            f"The model {name} has not been downloaded, and HF_HUB_OFFLINE forbids that. Unset it for one run, or "
            "name a folder with `model`."
        )
    cause = str(error).strip().partition("\n")[0].rstrip(".")[:200] or type(error).__name__
    return InputError(
        f"The model {name} could not be downloaded ({cause}). Try again, or download it elsewhere and name its "
        "folder with `model`."
    )
