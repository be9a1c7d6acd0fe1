import random

import pytest

import docsim
from tests.conftest import parse_csv, run_cli, write_jsonl

LICENCE = "Distributed under the Creative Commons Attribution licence, which permits unrestricted reuse in any medium."
SAMPLES = {  # Model-written.
    "chinese": (
        "珊瑚礁在海水温度持续升高时会发生白化，研究人员在十二个礁区记录了珊瑚的死亡情况，并分析了恢复所需要的时间。",
        "十二",
        "十五",
    ),
    "hindi": (
        "समुद्र का तापमान बढ़ने पर मूंगा चट्टानें सफेद पड़ जाती हैं। शोधकर्ताओं ने बारह चट्टानों पर मूंगों की मृत्यु दर्ज की और उनके उबरने में लगने वाले समय का विश्लेषण किया।",
        "बारह",
        "पंद्रह",
    ),
    "russian": (
        "Коралловые рифы обесцвечиваются, когда вода долго остаётся тёплой. Исследователи записали гибель колоний на двенадцати рифах и оценили сроки их полного восстановления.",
        "двенадцати",
        "пятнадцати",
    ),
}


def words(seed, count):
    chance = random.Random(seed)
    return [f"w{chance.randrange(10**6)}" for _ in range(count)]


def text(seed, count):
    return " ".join(words(seed, count))


def verdicts(*texts, **options):
    return [(row["id"], row["other_id"], row["verdict"]) for row in docsim.duplicates(texts, **options).to_pylist()]


def test_two_documents():
    (row,) = docsim.duplicates([text(0, 30)] * 2).to_pylist()
    assert list(row.values())[:8] == ["0", "1", 1, 1, 1, 1, 100, "duplicate"]


@pytest.mark.parametrize("language", SAMPLES)
def test_near_copies_in_other_scripts(language):
    original, old, new = SAMPLES[language]
    others = [sample[0] for name, sample in SAMPLES.items() if name != language]
    assert verdicts(original, original.replace(old, new), *others) == [("0", "1", "duplicate")]


def test_an_abstract_inside_a_book():
    book = f"{text(1, 60_000)} {text(0, 40)} {text(2, 60_000)}"
    (row,) = docsim.duplicates([book, text(0, 40), text(3, 40)]).to_pylist()
    assert (row["verdict"], row["other_covered"]) == ("contained", 1) and row["score"] < 0.001
    assert row["reason"] == "100% of the second text is inside the first"


def test_one_sentence_ten_thousand_times():
    repeated = (text(0, 12) + ". ") * 10_000
    assert verdicts(repeated, repeated + "the end", text(1, 50)) == [("0", "1", "duplicate")]
    assert docsim.novelty([repeated, text(1, 50)])["novelty"].to_pylist() == [1, 1]


def test_short_texts_are_only_possible():
    (row,) = docsim.duplicates(["Book review", "Book Reviews"]).to_pylist()
    assert row["verdict"] == "possible" and "too short" in row["reason"]


def test_empty_texts_match_nothing():
    with pytest.warns(docsim.DocsimWarning, match="0 documents with text"):
        assert verdicts("", "", None, "the of", "the of", "[No abstract available]", "[No abstract available]") == []


@pytest.mark.parametrize("verify", [True, False])
def test_a_licence_line_makes_no_duplicates(verify, recwarn):
    # In one field, a phrase can join a record's last word to the licence, and only verifying sees through that.
    field = "abstract" if verify else "title"
    texts = [{field: text(number, 3)} for number in range(50_000)]
    texts = [record | {"abstract": f"{record.get('abstract', '')} {LICENCE}"} for record in texts]
    assert verdicts(*texts, texts[7], verify=verify) == [("50000", "7", "duplicate")]
    assert ("mostly stock text" in "".join(str(warning.message) for warning in recwarn)) == verify


def test_a_huge_group_of_copies_is_paired_with_its_representative():
    records = [{"id": f"c{number:04}", "text": text(0, 30)} for number in range(5000)]
    records.append({"id": "near", "text": text(0, 28)})
    with pytest.warns(docsim.DocsimWarning, match="representative"):
        table = docsim.duplicates(records)
    assert table.num_rows == 5000 and set(table["id"].to_pylist()) == {"c0000"}
    assert all("5000 copies" in reason for reason in table["reason"].to_pylist())
    with pytest.warns(docsim.DocsimWarning, match="representative"):
        assert docsim.duplicates(records[:300], against=records[300:]).num_rows == 2 * 300


def test_records_on_both_sides_pair_once():
    records = [{"id": id, "text": text(0, 30)} for id in "abc"]
    with pytest.warns(docsim.DocsimWarning, match="On both sides, with one id and one text: 2 records"):
        found = docsim.duplicates(records[1:], against=records).select(["id", "other_id"]).to_pylist()
    assert [tuple(row.values()) for row in found] == [("b", "a"), ("b", "c"), ("c", "a")]


def test_groups_do_not_chain(tmp_path):
    stream = words(0, 200)
    records = [{"id": str(step), "text": " ".join(stream[10 * step : 10 * step + 80])} for step in range(10)]
    run_cli(
        "duplicates",
        write_jsonl(tmp_path / "a.jsonl", records),
        "--groups",
        tmp_path / "g.csv",
        "-o",
        tmp_path / "p.csv",
    )
    pairs = {frozenset([row["id"], row["other_id"]]) for row in parse_csv((tmp_path / "p.csv").read_text())}
    groups = {row["id"]: row["group"] for row in parse_csv((tmp_path / "g.csv").read_text())}
    assert len(set(groups.values())) > 1 and groups["0"] != groups["9"]
    assert all(id == group or {id, group} in pairs for id, group in groups.items())


@pytest.mark.parametrize("command", ["duplicates", "novelty", "phrases"])
def test_order_and_threads_do_not_change_the_output(tmp_path, command):
    chance = random.Random(0)
    pieces = [text(number, 9) for number in range(150)]
    records = [{"id": str(number), "text": " ".join(chance.sample(pieces, 3))} for number in range(3000)]
    outputs = set()
    for threads in (1, 3):
        chance.shuffle(records)
        outputs.add(run_cli(command, write_jsonl(tmp_path / "a.jsonl", records), "--threads", threads).stdout)
    assert len(outputs) == 1 and outputs.pop().count("\n") > 100


def test_phrases_are_readable():
    table = docsim.phrases(["The running dogs of war", "Running dogs in wars", "自然语言", "自然语言"], window=3)
    assert {"running dogs", "running dogs war", "自然语言"} <= set(table["phrase"].to_pylist())
    with pytest.raises(docsim.UsageError, match="`id` '7'"):
        docsim.phrases(["some text"], id="7")


def test_a_copy_is_not_new_but_a_document_is_not_its_own_source():
    novelty = docsim.novelty([text(0, 40), text(0, 20) + " " + text(1, 20), f"{text(2, 20)} {text(2, 20)}"])["novelty"]
    assert novelty.to_pylist() == [0.5, 0.5, 1]
