"""A k-sample plan as the problems that its methods take, and the rows of its table of terms."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from kerdaa_cli.analysis.findings import COARSE, Findings
from kerdaa_cli.analysis.problems import pairing_of
from kerdaa_cli.errors import InputError
from kerdaa_cli.plan.caveats import Concern
from kerdaa_cli.plan.decisions import Exchange, Plan
from kerdaa_cli.plan.drafting import exchange_of
from kerdaa_cli.plan.modelling import model_of
from kerdaa_cli.stats.dependence.dispersion import Dispersion, dispersion
from kerdaa_cli.stats.dependence.linear_model import EVERY_TERM, Hypothesis, Model, Source
from kerdaa_cli.stats.dependence.pairing import Pairing
from kerdaa_cli.stats.dependence.partition import Partition
from kerdaa_cli.stats.dependence.sign_flips import Flips
from kerdaa_cli.stats.dependence.term_tests import TermTests, Tested
from kerdaa_cli.stats.dependence.units import Units
from kerdaa_cli.stats.geometry.centring import double_centre
from kerdaa_cli.stats.geometry.kernels import kernels
from kerdaa_cli.stats.geometry.points import Points
from kerdaa_cli.stats.permutation.design import observed_cells
from kerdaa_cli.stats.permutation.gram_products import compact
from kerdaa_cli.stats.permutation.pvalues import Outcome, omnibus
from kerdaa_cli.stats.permutation.terms import Term, Variable


@dataclass(frozen=True, eq=False)
class Differences:
    """A `pair` is two cells of a larger study. It has one question, whether they differ, and no terms."""

    plan: Plan
    pair: bool = False

    @cached_property
    def model(self) -> Model:
        if not self.pair:
            return model_of(self.plan)
        cells = observed_cells([v.codes for v in self.plan.variables if not v.gradient])[1]
        variables = Variable("", cells), *(v for v in self.plan.variables if v.gradient)
        return model_of(replace(self.plan, variables=variables))

    @property
    def overall(self) -> Term:
        """What the headline tests. Two groups do not differ merely because both follow a gradient."""
        return Term((0,)) if self.pair and self.model.gradient else EVERY_TERM

    @property
    def terms(self) -> list[Term]:
        """Those that get a row. One that the others account for in full has nothing to test."""
        listed = self.model.terms if self.plan.terms and not self.pair else []
        return [term for term in listed if self.model.added(term).size]

    @cached_property
    def multiway(self) -> Pairing:
        """X against the factors' one-hot columns side by side."""
        return pairing_of(self.plan)

    @cached_property
    def cells(self) -> Pairing:
        """X against the combinations of levels, where those have replicates."""
        several = len(self.plan.variables) > 1 and not self.model.additive
        return replace(self.multiway, crossed=True) if several else self.multiway

    @cached_property
    def headline(self) -> Pairing:
        """The cells, with the subjects' own levels shrunk if a factor within them is among several."""
        if not (self.cells.crossed and self.plan.exchange.within_subjects):
            return self.cells
        points, units = self.cells.compact_x[0], self.tests.flips.units
        units = units.fitted(points, self.model.hypothesis().nuisance)
        return replace(self.cells, table=points.mapped(units.levelled))

    def checked(self, outcomes: list[Outcome]) -> list[Outcome]:
        """The headline's outcomes, made safe against the likeness of near visits."""
        if self.headline is self.cells:
            return outcomes
        kernel = None
        if any(outcome.kernel == "gaussian" for outcome in outcomes):
            # Of the table as it is: shrinking a subject's mean gives its middle visits the least spread.
            kernel = Points(double_centre(next(kernels(self.cells.x, ["gaussian"]))), "gram")
        return self.tests.checked(self.overall, outcomes, self.headline.labellings, kernel)

    @cached_property
    def spread(self) -> Dispersion:
        return dispersion(self.cells)

    @cached_property
    def partition(self) -> Partition:
        unadjusted = self.cells.compact_x if self.cells.covariates is None else compact(self.cells.table)
        subjects = self.plan.design.subjects
        return Partition(
            *unadjusted, self.model, Units(subjects) if subjects is not None and self.terms else None
        )

    @cached_property
    def tests(self) -> TermTests:
        return TermTests(self.partition.points, self.model, self.plan.design)

    def name(self, source: Source) -> str:
        return source if isinstance(source, str) else source.name(self.model.variables)

    def trend(self, *, curved: bool = False) -> list[Outcome]:
        """The overall test where there is a gradient."""
        if outcomes := self.tests.of_means(self.overall, curved=curved).outcomes:
            return outcomes
        raise _nothing_to_test()

    def hypotheses(self) -> list[tuple[Hypothesis, dict[str, str]]]:
        """The overall one and then each term's, with what tells their rows apart."""
        if not (overall := self.model.hypothesis(self.overall)).tested.size:
            raise _nothing_to_test()
        terms = [(self.model.hypothesis(term), {"term": self.name(term)}) for term in self.terms]
        return [(overall, {}), *(each for each in terms if each[0].tested.size)]

    def add_terms(self, method: str, findings: Findings, *, curved: bool = False) -> None:
        """A row for each term, with its share of the total."""
        for term in self.terms:
            share = self.partition.r_squared(term)
            self.add_source(method, term, self.tests.of_term(term, curved=curved), findings, r_squared=share)

    def add_source(
        self, method: str, source: Source, tested: Tested, findings: Findings, **more: Any
    ) -> None:
        """`more` adds to the test's row, or takes the place of its fields."""
        name, (outcomes, draws) = self.name(source), tested
        if not outcomes:
            findings.caveats.append(Concern.TOO_FEW_UNITS.about(what=name))
            findings.add_untestable(method, **{"term": name, **more})
            return
        exchange = Exchange.of_signs(self.plan.design)
        if isinstance(source, Term) and not isinstance(draws, Flips):
            exchange = exchange_of(self.plan.design, tuple(self.model.variables[m] for m in source.members))
        exchanged = {"exchanged": exchange.brief} if len(draws) > 1 else {}
        outcome = outcomes[0] if len(outcomes) == 1 else omnibus(outcomes)
        findings.add_row(method, outcome, term=name, **exchanged, **more)
        if len(draws) == draws.distinct > 1 and (least := draws.smallest_p()) > COARSE:
            caveat = Concern.FEW_ARRANGEMENTS.about(arrangements=len(draws), least=least)
            findings.caveats.append(caveat._replace(part=name))


def _nothing_to_test() -> InputError:
    return InputError(
        "This cannot be tested: too few independent samples differ in --along, or overlap in it.",
        "If the samples of each stratum share one value, pass that column as --subject and not as --strata.",
    )
