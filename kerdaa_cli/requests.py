"""What each public function, and so each command, can be asked. Importing this loads no NumPy."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Any, Literal, get_args

from kerdaa_cli.data.inputs import Inputs, PairedInputs
from kerdaa_cli.options import Help, Options
from kerdaa_cli.plan.catalogue import (
    CALIBRATED,
    KERNEL_HSIC,
    SPEARMAN,
    HsicMethod,
    KsampleMethod,
    QqMethod,
    Question,
    Settings,
    TestMethod,
    methods_named,
)

METHOD = Help("The first one gives the headline p-value.", "NAME", repeatable=True)
Pairwise = Annotated[bool, Help("Also compare every two groups, with Holm's correction.")]
Straight = Annotated[bool, Help("Fit numeric covariates as straight lines, and not as smooth curves.")]
Seed = Annotated[int, Help("The same seed gives the same result.", "N", least=0)]
Threads = Annotated[
    int | None, Help("By default, the cores that the scheduler or container grants.", "N", least=1)
]


@dataclass(frozen=True, eq=False, kw_only=True)
class Resampling(Options):
    straight: Straight = False
    permutations: Annotated[int, Help("How many times to permute.", "N", least=1)] = 9999
    seed: Seed = 0
    threads: Threads = None

    def _asking(self, question: Question, methods: str | Sequence[str], **more: bool) -> Settings:
        return Settings(
            question,
            methods_named(methods),
            int(self.permutations),
            int(self.seed),
            straight=self.straight,
            **more,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Approximable(Resampling):
    permutations: Annotated[
        int,
        Help(
            "How many times to permute. 0 asks for an approximation, where the method has one.", "N", least=0
        ),
    ] = 9999


@dataclass(frozen=True, eq=False, kw_only=True)
class Cluster(Options):
    workers: Annotated[int | None, Help("Local worker processes, which share the threads.", "N", least=1)] = (
        None
    )
    scheduler: Annotated[str | None, Help("A Dask scheduler to run on. Needs the dask extra.", "ADDRESS")] = (
        None
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class DifferenceRequest(Approximable, PairedInputs):
    method: Annotated[TestMethod | Sequence[TestMethod], METHOD] = "calibrated"
    pairwise: Pairwise = False
    sensitivity: Annotated[
        bool,
        Help(
            "Repeat the test under other transforms, filters and distances, and without influential samples."
        ),
    ] = False

    def settings(self) -> Settings:
        return self._asking(Question.CHANGE, self.method, pairwise=self.pairwise)


@dataclass(frozen=True, eq=False, kw_only=True)
class IndependenceRequest(Approximable, PairedInputs):
    method: Annotated[HsicMethod | Sequence[HsicMethod], METHOD] = "hsic"

    def settings(self) -> Settings:
        return self._asking(Question.ASSOCIATION, self.method)


@dataclass(frozen=True, eq=False, kw_only=True)
class KsampleRequest(Approximable, Inputs):
    method: Annotated[KsampleMethod | Sequence[KsampleMethod], METHOD] = "hsic"
    pairwise: Pairwise = False
    keep_reads: Annotated[
        bool, Help("Keep every read although the groups differ in depth, which can then be the finding.")
    ] = False

    def settings(self) -> Settings:
        return self._asking(
            Question.DIFFERENCE, self.method, pairwise=self.pairwise, evens_depth=not self.keep_reads
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class QqRequest(Resampling, PairedInputs):
    permutations: Annotated[int, Help("How many times to permute: 99 or more.", "N", least=99)] = 9999
    method: Annotated[
        QqMethod | Sequence[QqMethod] | None,
        Help(
            "Whose statistic to check. By default, all that can respect the design.", "NAME", repeatable=True
        ),
    ] = None

    def settings(self) -> Settings:
        return self._asking(Question.CHANGE, self.method or get_args(QqMethod), as_able=not self.method)


@dataclass(frozen=True, eq=False, kw_only=True)
class DiscoveryRequest(Cluster, Resampling, PairedInputs):
    pairwise: Annotated[bool, Help("Also compare every two groups.")] = False

    @property
    def question(self) -> Question:
        return Question.ASSOCIATION if self.group is None and self.along is None else Question.CHANGE


@dataclass(frozen=True, eq=False, kw_only=True)
class PairsRequest(DiscoveryRequest):
    top: Annotated[
        int, Help("Report this many pairs, or all for 0. All are tested either way.", "N", least=0)
    ] = 1000

    def settings(self) -> Settings:
        return self._asking(self.question, SPEARMAN.name, pairwise=self.pairwise)


@dataclass(frozen=True, eq=False, kw_only=True)
class ScanRequest(DiscoveryRequest):
    by: Annotated[
        Literal["x", "y"],
        Help("The table whose features are tested, each against the whole of the other.", "x|y"),
    ] = "y"
    sets: Annotated[
        str | os.PathLike[str] | Mapping[Any, Iterable[Any]] | None,
        Help(
            "Test sets of features: modules, a rank, a column of the annotations, or a file of sets.", "SETS"
        ),
    ] = None

    def settings(self) -> Settings:
        method = CALIBRATED if self.question is Question.CHANGE else KERNEL_HSIC
        return self._asking(self.question, method.name, pairwise=self.pairwise)


@dataclass(frozen=True, eq=False, kw_only=True)
class InspectRequest(PairedInputs):
    straight: Straight = False
    question: Annotated[
        Literal["test", "hsic", "ksample"] | None,
        Help("The command whose plan to show. By default, the first that the inputs allow.", "NAME"),
    ] = None

    def settings(self) -> Settings | None:
        """Those of that command by default, or None if the inputs allow no test."""
        paired, grouped = (
            self.y is not None or self.y_distances is not None,
            self.group is not None or self.along is not None,
        )
        if self.question == "test" or (not self.question and paired and grouped):
            return DifferenceRequest(straight=self.straight).settings()
        if self.question == "hsic" or (not self.question and paired):
            return IndependenceRequest(straight=self.straight).settings()
        return KsampleRequest(straight=self.straight).settings() if self.question or grouped else None


@dataclass(frozen=True, eq=False)
class ScenarioOptions(Options):
    scenario: Annotated[str, Help("One of those that `kerdaa simulate --list` shows.")]
    _: KW_ONLY
    samples: Annotated[
        int | str | Sequence[Any] | None,
        Help("The size of each group, or one for each, as 30/70.", "N", repeatable=True),
    ] = None
    effect: Annotated[
        float | str | Sequence[Any] | None, Help("The scenario's effect.", "SIZE", repeatable=True)
    ] = None
    question: Annotated[
        Literal["test", "hsic", "ksample"] | None, Help("By default, the scenario's own.", "NAME")
    ] = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    seed: Seed = 0


@dataclass(frozen=True, eq=False)
class ScenarioRequest(PairedInputs, ScenarioOptions):
    """The inputs are for the scenarios that start from a real study."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SimulateRequest(ScenarioRequest):
    out_dir: Annotated[
        str | os.PathLike[str] | None, Help("The folder for x.csv, y.csv and metadata.csv.", "DIR")
    ] = None
    overwrite: Annotated[bool, Help("Replace those files if they exist.")] = False


@dataclass(frozen=True, eq=False, kw_only=True)
class PowerRequest(Cluster, ScenarioRequest):
    method: Annotated[
        str | Sequence[str] | None, Help("Any method of test, hsic or ksample.", "NAME", repeatable=True)
    ] = None
    datasets: Annotated[int, Help("Simulated data sets for each row.", "N", least=1)] = 200
    alpha: Annotated[float, Help("Reject at this p-value or below.", "LEVEL")] = 0.05
    permutations: Annotated[
        int | None, Help("For each data set. By default 20/alpha - 1, so 399.", "N", least=0)
    ] = None
    threads: Threads = None
