"""What a pipeline is given."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from docsim.reading.plan import ReadPlan
from docsim.runtime import Run
from docsim.settings import Settings
from docsim.text.analyser import Analyser

Kind = TypeVar("Kind", bound=Settings)


@dataclass
class Job(Generic[Kind]):
    plan: ReadPlan
    analyser: Analyser
    settings: Kind  # Of the method. What was not given is that of the first index among the inputs.
    run: Run
