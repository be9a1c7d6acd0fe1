"""`docsim evaluate`."""

from typing import Annotated

import typer

from docsim.cli.messages import print_json
from docsim.cli.options import AsJson, file_option
from docsim.settings import EvaluationSettings


def evaluate(
    result: Annotated[str, typer.Argument(metavar="RESULT", help="The output of links or duplicates.")],
    *,
    truth: Annotated[str, file_option("The labels: groups (id, group) or pairs (a, b).")],
    plot: Annotated[str | None, file_option("Draw the curves in a .png, .svg or .pdf file.")] = None,
    as_json: AsJson = False,
    settings: EvaluationSettings,
) -> None:
    """Score a result against labels, and find the best threshold.

    \b
    Example: docsim evaluate pairs.csv --truth groups.csv --plot curves.png
    """
    from docsim.api.evaluate import plot_file, run_evaluation
    from docsim.cli.session import command_run

    with command_run(plot_file(plot)) as run:
        report = run_evaluation(result, truth, settings, plot, run)
    if as_json:
        print_json(report)
        return
    print(f"{report['pairs']:,} pairs found, {report['true_pairs']:,} true, {report['correct_pairs']:,} both.\n")
    print(f"{'':28}precision  recall  F-measure")
    rows = [("All pairs", report["precision"], report["recall"], report["f_measure"])]
    if best := report["best"]:
        rows.append((f"Best: score >= {best['threshold']:g}", best["precision"], best["recall"], best["f_measure"]))
    for name, precision, recall, f_measure in rows:
        print(f"{name:28}{precision:9.3f}{recall:8.3f}{f_measure:11.3f}")
    if report["ndcg"] is not None:
        print(f"\nnDCG@{settings.top_links}: {report['ndcg']:.3f}")
