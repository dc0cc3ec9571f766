"""Pictures that compare the conditions of an evolution."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import run

from amorpha import evolve, plot

RATES = np.array([1e-5, 3e-5, 1e-4, 3e-4])


def runs_table(settings, values, *, folders=None, to=100):
    count = len(values)
    return {
        "folder": np.char.add("run", np.arange(count).astype(str)) if folders is None else folders,
        "seed": np.arange(count),
        **settings,
        "finished": np.ones(count),
        "to": np.broadcast_to(to, count),
        "non_essential": values,
    }


@pytest.fixture
def law():
    rates = np.repeat(RATES, 5)
    values = rates**-1.2 * np.random.default_rng(1).lognormal(0, 0.3, 20)
    return runs_table({"MUTATION_RATE": rates}, values)


def intervals(ax, group=0):
    means, _, (bars,) = ax.containers[group]
    return np.array(means.get_ydata(), float), np.array(bars.get_segments())[:, :, 1]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("count", [2, 3, 8, 500])
def test_a_mean_has_students_interval(count):
    values = np.random.default_rng(count).normal(10, 1, (2, count))
    grids = np.repeat(["16 16", "8 8"], count)
    (ax,) = plot.conditions(runs_table({"WORLD_SIZE": grids}, values.ravel())).axes
    assert [label.get_text() for label in ax.get_xticklabels()] == ["8 8", "16 16"]
    means, ends = intervals(ax)
    assert_allclose(means, values.mean(1)[::-1])
    reach = stats.t.ppf(0.975, count - 1) * stats.sem(values, axis=1)[::-1]
    assert_allclose(ends - means[:, None], np.outer(reach, [-1, 1]), rtol=1e-5)


def test_a_power_law_is_that_of_a_regression_of_the_logarithms(law):
    (ax,) = plot.conditions(law, against="mutation_rate", fit=True).axes
    line = stats.linregress(np.log(law["MUTATION_RATE"]), np.log(law["non_essential"]))
    assert legend(ax) == [f"exponent −{-line.slope:.3f} ± {line.stderr:.3f}"]
    x, y = ax.lines[-1].get_data()
    assert_allclose(y, np.exp(line.intercept) * x**line.slope)
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    assert_allclose(intervals(ax)[0], stats.gmean(law["non_essential"].reshape(4, 5), axis=1))


def test_a_second_setting_gives_the_colors():
    rates, powers = np.tile(np.repeat(RATES, 2), 2), np.repeat([-1, -0.5], 8)
    scopes = np.repeat(["global", "local 3 3"], 8)
    table = runs_table({"SELECTION_SCOPE": scopes, "rate": rates}, rates**powers)
    (ax,) = plot.conditions(table).axes
    assert legend(ax) == ["global", "local 3 3"]
    assert_allclose(intervals(ax, 1)[0], RATES**-0.5)
    assert legend(plot.conditions(table, fit=True).axes[0]) == [
        "global: exponent −1.000 ± 0.000",
        "local 3 3: exponent −0.500 ± 0.000",
    ]


@pytest.mark.parametrize("fit", [False, True])
def test_means_stand_at_their_labelled_values(fit):
    rates = np.tile(np.repeat([5e-5, 1e-4], 2), 2)
    table = runs_table(
        {"m": rates, "SELECTION_SCOPE": np.repeat(["global", "local"], 4)}, 1 / rates
    )
    (ax,) = plot.conditions(table, fit=fit).axes
    assert [list(means.get_xdata()) for means, _, _ in ax.containers] == [[5e-5, 1e-4]] * 2
    assert ax.get_xticks().tolist() == [5e-5, 1e-4]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["5e-5", "1e-4"]
    assert ax.get_xlabel() == "mutation rate"


def test_a_zero_is_drawn_or_refused_but_never_dropped(law):
    law["non_essential"][7] = 0
    assert plot.conditions(law).axes[0].get_yscale() == "linear"
    with pytest.raises(ValueError, match="non_essential is 0 in run7"):
        plot.conditions(law, fit=True)
    with pytest.raises(ValueError, match="each run has one row"):
        plot.courses(law, columns="non_essential")


def test_a_course_has_the_quartiles_of_the_runs_that_got_there():
    values = np.random.default_rng(2).uniform(1, 2, (5, 3))
    folders, times = np.repeat(list("abcde"), 3)[:-1], np.tile([0, 10, 20], 5)[:-1]
    table = runs_table({}, values.ravel()[:-1], folders=folders, to=times)
    (ax,) = plot.courses(table, columns="non_essential").axes
    samples = [values[:, 0], values[:, 1], values[:-1, 2]]
    assert_allclose(ax.lines[0].get_ydata(), [np.median(sample) for sample in samples])
    band = ax.collections[0].get_paths()[0].vertices
    for time, sample in zip([0, 10, 20], samples, strict=True):
        assert_allclose(np.unique(band[band[:, 0] == time, 1]), np.percentile(sample, [25, 75]))
    with pytest.raises(ValueError, match="a run has several rows"):
        plot.conditions(table)


def test_a_sweep_is_drawn_from_its_folder_and_from_its_tables(tmp_path):
    sweep = tmp_path / "sweep"
    run(
        *("evolve", "sweep", "-w", 3, "-h", 3, "-g", 2000, "-n", 20, "--replicates", 3),
        *("--vary", "mutation_rate=1e-5,1e-4", "--vary", "INDIV_MIXING=NONE,PARTIAL 2"),
        *("--set", "STATS_POP OFF", "--device", "cpu", "-o", sweep),
    )
    run("evolve", "table", sweep, "--every", 1, "-o", tmp_path / "long.csv")
    errors = evolve.table(sweep, every=1)["metabolic_error"].reshape(4, 3, 21)
    for figure in (plot.error(sweep), plot.courses(tmp_path / "long.csv")):
        (ax,) = figure.axes
        assert legend(ax) == ["1e-5, NONE", "1e-5, PARTIAL 2", "1e-4, NONE", "1e-4, PARTIAL 2"]
        assert_allclose([line.get_ydata() for line in ax.lines], np.median(errors, axis=1))
    assert legend(plot.error(min(sweep.glob("*=*"))).axes[0]) == [*"012", "best"]

    run("evolve", "table", sweep, "-o", tmp_path / "table.csv")
    run("plot", "conditions", "table.csv", "--fit", "-o", "law.svg", cwd=tmp_path)
    assert "PARTIAL 2: exponent" in (tmp_path / "law.svg").read_text()
