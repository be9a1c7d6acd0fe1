"""`docsim.evaluate`."""

from typing import Any

from docsim.api.job import library_run
from docsim.errors import InputError
from docsim.evaluation.measures import Evaluation, measure
from docsim.evaluation.plot import plot_curves
from docsim.evaluation.truth import read_truth
from docsim.reading.tables import read_plain_table
from docsim.runtime import Run
from docsim.settings import EvaluationSettings, PathLike
from docsim.writing.guard import Output


def evaluate(
    result: Any, truth: Any, *, top_links: int = EvaluationSettings.top_links, plot: PathLike | None = None
) -> Evaluation:
    """Score the result of `links` or `duplicates` against labels. Each is a path, a table or a list of dicts.

    `truth` has groups (`id, group`) or pairs (`a, b` or `id, other_id`). Returns a dict with `precision`, `recall` and
    `f_measure` over all pairs; `best`, the same at the `threshold` with the highest F-measure; and for links, `ndcg`
    at `top_links`. `plot` names a .png, .svg or .pdf file for the curves.
    """
    with library_run(plot_file(plot)) as run:
        return run_evaluation(result, truth, EvaluationSettings(top_links=top_links), plot, run)


def run_evaluation(
    result: Any, truth: Any, settings: EvaluationSettings, plot: PathLike | None, run: Run
) -> Evaluation:
    labels = read_plain_table("truth", truth, run)
    known = read_truth(labels)
    if not known.partners.any():
        raise InputError(f"{labels.name}: the labels put no two documents together, so there is nothing to find.")
    evaluation, curves = measure(read_plain_table("result", result, run), known, settings.top_links, run.warn)
    if plot is not None:
        plot_curves(curves, plot)
    return evaluation


def plot_file(path: PathLike | None) -> Output:
    return Output(path, mark=rb"(?i)matplotlib|\A%PDF-1.4\n%\xac\xdc")
