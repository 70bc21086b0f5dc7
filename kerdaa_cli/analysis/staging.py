"""What `simulate` and `power` share: a request's scenario, its question, and how a draw is analysed."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, get_args

import numpy as np

import kerdaa_cli
from kerdaa_cli.data.inputs import PairedInputs
from kerdaa_cli.data.study import Study
from kerdaa_cli.errors import InputError, listed, require_choice
from kerdaa_cli.options import declared
from kerdaa_cli.plan.catalogue import HsicMethod, KsampleMethod, TestMethod
from kerdaa_cli.requests import ScenarioRequest
from kerdaa_cli.results import Result
from kerdaa_cli.simulation.model import Draw, Scenario
from kerdaa_cli.simulation.real.specimen import specimen_of
from kerdaa_cli.simulation.scenarios import configure, scenario_named

# Each question's public function and its methods, the default first.
QUESTIONS: dict[str, tuple[str, Collection[str]]] = {
    "test": ("differential_association", get_args(TestMethod)),
    "hsic": ("independence", get_args(HsicMethod)),
    "ksample": ("ksample", get_args(KsampleMethod)),
}


class Staged(NamedTuple):
    """A scenario that can be drawn from, and the real study that it starts from, if any."""

    scenario: Scenario
    question: str
    study: Study | None = None
    notes: Sequence[str] = ()


def stage(request: ScenarioRequest, methods: Sequence[str] = ()) -> Staged:
    scenario = scenario_named(request.scenario)
    if scenario.adapt is None:
        _refuse_inputs(request)
        draw = configure(scenario).draw(np.random.default_rng(0))
        paired, grouped = draw.y is not None, draw.group is not None
        return Staged(scenario, _question(scenario, request.question, methods, paired, grouped))
    if not request.tables:
        raise InputError(f"The scenario {scenario.name} starts from a real study.", "Pass --x and --y.")
    question = _question(scenario, request.question, methods, len(request.tables) == 2, True)
    study = _load(request, question)
    specimen = specimen_of(study, request.seed)
    return Staged(scenario.adapt(specimen, question), question, study, [*study.notes, *specimen.notes])


def inputs_of(question: str, draw: Draw, transform: str) -> dict[str, Any]:
    """The keywords that give a question's function one data set, with its design and preparation.

    "test" compares all levels of the first factor, "ksample" takes every factor, and "hsic" pools the groups.
    """
    inputs: dict[str, Any] = {
        "x": draw.x,
        "y": draw.y,
        "x_transform": transform,
        "y_transform": transform,
        **draw.preparation,
    }
    inputs |= {"subject": draw.subject, "strata": draw.strata, "adjust": draw.covariates}
    if question == "ksample":
        inputs = {name: value for name, value in inputs.items() if name.partition("_")[0] != "y"}
        inputs["group"] = list(draw.factors)
    if question == "test":
        inputs |= {"group": draw.group, "levels": np.unique(draw.factors[0]).tolist()}
    return inputs


def analyse_draw(question: str, draw: Draw, *, transform: str = "none", **options: Any) -> Result:
    """Put a question to one data set. `options` override the draw's: `subject=None` ignores the subjects."""
    return getattr(kerdaa_cli, QUESTIONS[question][0])(**inputs_of(question, draw, transform) | options)


def _refuse_inputs(request: ScenarioRequest) -> None:
    for option in declared(PairedInputs):
        value = getattr(request, option.name)
        if value is not None if option.default is None else value != option.default:
            raise InputError(
                f"The scenario {request.scenario} makes its own data, so it takes no {option.flag}.",
                "To start from a real study, use the scenario pilot or planted.",
            )


def _load(request: ScenarioRequest, question: str) -> Study:
    """The study as the question's command would prepare it."""
    from kerdaa_cli.analysis.ksample import COMPOSITION
    from kerdaa_cli.data.load import load_study

    return load_study(request, composition=COMPOSITION) if question == "ksample" else load_study(request)


def _question(
    scenario: Scenario, asked: str | None, methods: Sequence[str], paired: bool, grouped: bool
) -> str:
    """The first question that the scenario's data can answer and that has all the methods."""
    able = {"test": paired and grouped, "hsic": paired, "ksample": grouped}
    questions = [name for name in dict.fromkeys([scenario.question, *QUESTIONS]) if able[name]]
    if asked is not None:
        require_choice(f"--question for {scenario.name}", asked, questions)
        return asked
    for name in methods:
        known = dict.fromkeys(known for question in questions for known in QUESTIONS[question][1])
        require_choice(f"--method for {scenario.name}", name, known)
    for question in questions:
        if set(methods) <= set(QUESTIONS[question][1]):
            return question
    raise InputError(f"These methods answer different questions: {listed(methods)}.", "Run them separately.")
