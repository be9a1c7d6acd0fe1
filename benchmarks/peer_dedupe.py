"""bib-dedupe at its defaults: `python benchmarks/peer_dedupe.py IN.jsonl.gz KEPT.json`. It needs no docsim."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    import pandas as pd
    from bib_dedupe import bib_dedupe

    records = pd.read_json(sys.argv[1], lines=True, dtype=str).rename(columns={"id": "ID"})
    raw = pd.read_json(sys.argv[1], lines=True, dtype=False)
    records = records.where(raw.notna().to_numpy(), "").drop(columns=["keywords", "authors", "source"], errors="ignore")
    records["author"] = [" and ".join(names) if isinstance(names, list) else "" for names in raw["authors"]]
    is_paper = records["booktitle"] != "" if "booktitle" in records else pd.Series(False, records.index)
    records["ENTRYTYPE"] = is_paper.map({True: "inproceedings", False: "article"})
    clusters = bib_dedupe.cluster(bib_dedupe.match(bib_dedupe.block(bib_dedupe.prep(records))))
    removed = {id for cluster in clusters for id in sorted(cluster)[1:]}
    Path(sys.argv[2]).write_text(json.dumps([id for id in records["ID"] if id not in removed]))
