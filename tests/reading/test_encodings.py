import warnings

import pytest

import docsim
from docsim.reading import encoding

TEXTS = ["Café", "Größe – “naïve” €5", "plain"]
WIDE = [*TEXTS, "珊瑚礁の白化", "Рифы", "a\u2003‰§¶†🪸"]


def title_in(path, content, **options):
    path.write_bytes(content)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        return docsim.read(path, **options)["title"][-1].as_py(), len(warned)


@pytest.mark.parametrize("name", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_needs_no_naming(tmp_path, name):
    for text in WIDE:
        assert title_in(tmp_path / "a.csv", f"id,title\r\n1,{text}\r\n".encode(name)) == (text, 0)


@pytest.mark.parametrize("rows", [0, 20_000])
def test_windows_1252_is_read_with_a_warning_however_late_it_shows(tmp_path, rows):
    for text in [*TEXTS[:2], "At 5 °C"]:
        content = "title\n" + "plain\n" * rows + text
        assert title_in(tmp_path / "a.csv", content.encode("cp1252")) == (text, 1)


@pytest.mark.parametrize("size", range(30, 34))
def test_a_character_may_lie_across_two_chunks(tmp_path, monkeypatch, size):
    monkeypatch.setattr(encoding, "BATCH_BYTES", size)
    (path := tmp_path / "a.txt").write_text(text := "x" * 30 + "🪸 reef", "utf-8")
    assert docsim.read(path)["text"].to_pylist() == [text]


def test_a_named_encoding_is_used_unless_the_file_has_a_mark(tmp_path):
    for name in ("cp1251", "utf-8-sig", "utf-16"):
        assert title_in(tmp_path / "a.csv", "id,title\n1,Рифы\n".encode(name), encoding="cp1251") == ("Рифы", 0)


def test_another_encoding_never_passes_in_silence(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("id,title\n1,Коралловые рифы тёплых морей\n".encode("cp1251"))
    with warnings.catch_warnings(), pytest.raises((docsim.InputError, docsim.DocsimWarning), match="encoding"):
        warnings.simplefilter("error")
        docsim.read(path)


@pytest.mark.parametrize("name", ["cp1252", "utf-16-le", "utf-16-be"])
def test_text_that_is_dense_with_accents_and_signs(tmp_path, name):
    for text in ["ÉTÉ À PARIS", "µm ± 5°C © ½", "¿Qué?¡Sí!"]:
        content = "id,title\n" + "".join(f"{number},{text}\n" for number in range(60))
        assert title_in(tmp_path / "a.csv", content.encode(name)) == (text, name == "cp1252")
