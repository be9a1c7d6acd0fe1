"""Which of a model's files are used, and how. Nothing here is downloaded or run."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from huggingface_hub.errors import OfflineModeIsEnabled

import docsim
from docsim.embedding import download
from docsim.embedding.download import find_model
from docsim.embedding.encoders import pooling_of

ONNX, TORCH = "onnx/model.onnx", "model.safetensors"


def folder_with(folder, *files):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).touch()
    return folder


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub with one model, whose cache is `tmp_path`. Gives the list of the files that were fetched."""
    files, fetched = ["config.json", "tokenizer.json", ONNX, TORCH], []

    def fetch(_, file):
        fetched.append(file)
        return str(folder_with(tmp_path, file) / file)

    about = SimpleNamespace(siblings=[SimpleNamespace(rfilename=file) for file in files])
    monkeypatch.setattr("huggingface_hub.model_info", lambda _: about)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", fetch)
    monkeypatch.setattr(
        "huggingface_hub.try_to_load_from_cache",
        lambda _, file: str(tmp_path / file) if (tmp_path / file).exists() else None,
    )
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    return fetched


@pytest.mark.parametrize("left", [[], [ONNX], ["config.json", ONNX], ["config.json", "tokenizer.json", TORCH]])
def test_what_another_program_left_in_the_cache_is_completed_once(left, hub, tmp_path):
    folder_with(tmp_path, *left)
    for _ in range(2):
        assert find_model("some/model") == (tmp_path, tmp_path / ONNX)
    assert hub == ["config.json", "tokenizer.json", ONNX]


def test_offline_mode_is_named(hub, monkeypatch):
    def refuse(_):
        raise OfflineModeIsEnabled("Cannot reach the hub")

    monkeypatch.setattr("huggingface_hub.model_info", refuse)
    with pytest.raises(docsim.InputError, match="has not been downloaded, and HF_HUB_OFFLINE forbids"):
        find_model("some/model")


def test_a_layer_that_the_onnx_file_lacks_is_not_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "find_spec", lambda _: True)
    with pytest.raises(docsim.UsageError, match="lacks the layer after the pooling"):
        find_model(str(folder_with(tmp_path, ONNX, "tokenizer.json", "2_Dense/config.json")))
    assert find_model(str(folder_with(tmp_path, TORCH)))[1] == tmp_path / TORCH


@pytest.mark.parametrize(
    ("named", "message"), [(ONNX, "is a file. Name the model's folder"), ("", "no tokenizer.json")]
)
def test_weights_alone_are_no_model(named, message, tmp_path):
    with pytest.raises(docsim.UsageError, match=message):
        find_model(str(folder_with(tmp_path, ONNX) / named))


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({}, [2, 3]),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": False, "include_prompt": True}, [2, 3]),
        ({"pooling_mode_cls_token": True}, [1, 4]),
        ({"pooling_mode_max_tokens": True}, [3, 4]),
        ({"pooling_mode_weightedmean_tokens": True}, [7, 8]),
        ({"pooling_mode": "lasttoken"}, [3, 2]),
        ({"pooling_mode": ["cls"]}, [1, 4]),
    ],
)
def test_tokens_are_pooled_as_the_model_says(config, expected):
    assert pooling_of(config)(np.array([[1, 4], [3, 2]])).tolist() == expected


def test_a_pooling_that_is_not_known_is_refused():
    with pytest.raises(ValueError, match="pools by cls and max"):
        pooling_of({"pooling_mode": ["cls", "max"]})
