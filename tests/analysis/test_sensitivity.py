import numpy as np
import pandas as pd
import pytest

import kerdaa_cli as kerdaa
from kerdaa_cli.report.summaries.sensitivity import sensitivity_answer


@pytest.mark.parametrize("method", ["calibrated", "song-wu"])
def test_each_row_is_the_test_with_its_options_and_the_headline_stays(method):
    made = kerdaa.simulate("microbiome", samples=25)

    def run(**options):
        return kerdaa.differential_association(
            made.x, made.y, made.metadata["group"], method=method, permutations=99, **options
        )

    result = run(sensitivity=True)
    assert result.results == run().results
    assert {"x_transform", "x_metric", "y_transform", "x_exclude"} <= {
        key for row in result.sensitivity for key in row["options"]
    }
    assert [row["p_value"] for row in result.sensitivity] == [
        run(**row["options"]).p_value for row in result.sensitivity
    ]
    assert result.to_dict()["sensitivity"][0] == {
        "preparation": "as planned",
        "options": {},
        "p_value": result.p_value,
    }


def test_a_finding_that_rests_on_two_samples_is_said_to():
    x, y = (
        pd.DataFrame(t, index=[f"s{n}" for n in range(60)])
        for t in np.random.default_rng(0).normal(size=(2, 60, 3))
    )
    x.iloc[:2], y.iloc[:2] = 9, 9
    result = kerdaa.differential_association(
        x, y, np.arange(60) < 30, method="dcoxs", permutations=999, sensitivity=True
    )
    assert sorted(result.diagnostics["influential_samples"]) == ["s0", "s1"]
    assert result.sensitivity[-1]["p_value"] > 0.05


def test_the_sentence_says_whether_the_conclusion_holds():
    def sentence(*p_values):
        rows = [{"preparation": f"way {n}", "options": {}, "p_value": p} for n, p in enumerate(p_values)]
        return sensitivity_answer(kerdaa.Result("test", [], p_values[0], {}, sensitivity=rows))[0]

    assert (
        sentence(0.01, 0.04, 0.002, None)
        == "That conclusion holds under all 2 other preparations (p from 0.002 to 0.04)."
    )
    assert "changes under 1 of 2 other preparations (p from 0.01 to 0.5), namely way 2" in sentence(
        0.3, 0.5, 0.01
    )
