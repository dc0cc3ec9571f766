"""Parameter files and genome files, as Aevol's users have them."""

import gzip
import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from evolution import AEVOL_GENOMES, digest, evolve
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

from amorpha import FormatError, InputWarning
from amorpha.evolve import Population, evaluate

SAMPLE = ROOT / "tests/io/samples/parameters/param.in"
TEXT = SAMPLE.read_text()
GENOME = AEVOL_GENOMES[0]["genome"]
EXAMPLES = sorted(Path("/usr/share/doc/aevol/examples").rglob("param.in"))


def outcome(**options):
    population = Population(**options)
    population.step(30)
    return digest(population.genomes()), population.metabolic_errors().tolist()


@pytest.fixture
def saved(tmp_path):
    def save(text, name="param.in"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


def test_each_rate_goes_to_its_kind():
    limits = {"MIN_GENOME_LENGTH": 1, "MAX_GENOME_LENGTH": 10**6}
    mean = (
        Population(params=SAMPLE, replicates=300, wild_type=GENOME[:4000], settings=limits)
        .step()
        .mean
    )
    kinds = ["flips", "small_insertions", "small_deletions", "duplications", "deletions"]
    kinds += ["translocations", "inversions"]
    counts = np.array([mean[kind].sum() * 12 for kind in kinds])
    expected = 300 * 12 * 4000 * np.array([1e-4, 2e-4, 3e-4, 1e-5, 2e-5, 5e-5, 8e-5])
    assert (abs(counts - expected) < 3.5 * np.sqrt(expected)).all()


@pytest.mark.parametrize(
    "change",
    [
        "SEED 1",
        "MUT_SEED 1",
        "WORLD_SIZE 3 4",
        "CHROMOSOME_INITIAL_LENGTH 3001",
        "MIN_GENOME_LENGTH 2990",
        "MAX_GENOME_LENGTH 3010",
        "CHROMOSOME_MINIMAL_LENGTH 2990",
        "CHROMOSOME_MAXIMAL_LENGTH 3010",
        "SELECTION_SCHEME linear_ranking 1.5",
        "SELECTION_SCHEME fitness 1.9",
        "SELECTION_SCHEME fittest",
        "INDIV_MIXING NONE",
        "MAX_INDEL_SIZE 1",
        "MAX_TRIANGLE_WIDTH 0.09",
        "ENV_SAMPLING 101",
        "ENV_VARIATION autoregressive_mean_variation 0.05 20 13",
        "ENV_VARIATION autoregressive_height_variation 0.05 20 14",
    ],
)
def test_each_keyword_has_an_effect(change, saved):
    changed = saved(re.sub(f"(?m)^{change.split()[0]} .*", change, TEXT))
    assert outcome(params=changed) != outcome(params=SAMPLE)


@pytest.mark.parametrize(
    "text",
    [
        TEXT.lower(),
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        re.sub(" +", "\t", TEXT).rstrip(),
        re.sub(r"(?m)^(\w+) +(.*)", r"  \1 = \2  # why not", TEXT),
        re.sub(" +", ",", TEXT).replace("\n", ",,\n"),
        gzip.compress(TEXT.encode()),
    ],
    ids=["lower", "windows", "mac", "tabs", "equals", "csv", "gzip"],
)
def test_a_file_as_users_save_it(text, saved):
    assert outcome(params=saved(text)) == outcome(params=SAMPLE)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("My experiment", "the keyword is unknown; a comment starts with #"),
        ("SECRETION_COST 0.1", "an extension that is not supported"),
        ("WITH_ALIGNMENTS true", "only false is supported"),
        ("ENV_AXIS_FEATURES METABOLISM 0.5 SECRETION", "only metabolism is supported"),
        ("INIT_METHOD CLONE WITH_INS_SEQ", "only ONE_GOOD_GENE and CLONE"),
        ("ENV_VARIATION add_local_gaussians 1", "the variation must be"),
        ("DELETION_RATE 0,001", "decimals need a point"),
        ("DELETION_RATE", "expected one number"),
        ("DELETION_RATE fast", "'fast' is not a finite number"),
        ("DELETION_RATE 1.5", "the deletion rate is 1.5"),
        ("SELECTION_SCHEME linear_ranking 1000", "must be 1 to 2"),
        ("SELECTION_SCHEME exponential_ranking 1", "between 0 and 1"),
        ("ENV_GAUSSIAN 1 0.5 0", "width 0"),
        ("RECORD_TREE yes", "true or false"),
        ("INIT_POP_SIZE 100", "the grid of 32 by 32 has 1024 cells"),
        ("WORLD_SIZE 4.5 3", "not a whole number"),
    ],
)
def test_a_bad_line_is_refused_with_its_number(line, message, saved):
    path = saved(f"# A comment\n\n{line}\nENV_GAUSSIAN 1 0.5 0.1\n")
    with pytest.raises(FormatError, match=f"^{path}:3: '{line}': .*{message}"):
        Population(params=path)


def test_nothing_is_ignored_silently(saved):
    lines = ["STRAIN_NAME a", "STOCH_SEED 1", "TREE_STEP 5", "BIG_BACKUP_STEP 9", "LOG REAR"]
    with pytest.warns(InputWarning) as caught:
        Population(params=saved("\n".join([*lines, "DUMP_STEP 4", "SEED 5", TEXT])))
    assert [int(str(w.message).split(":")[1]) for w in caught] == [1, 2, 3, 4, 5, 6, 7, 6]
    with pytest.raises(ValueError, match="there is no target"):
        Population(params=saved("SEED 1"))


def test_aevols_defaults_stand_for_what_a_file_leaves_out(saved):
    stated = {"SELECTION_SCHEME": "exponential_ranking 0.998", "SEED": 0}
    assert outcome(params=saved("ENV_GAUSSIAN 1 0.5 0.1"), width=3) == outcome(
        gaussians=[(1, 0.5, 0.1)], settings=stated, width=3
    )


def test_a_files_gaussians_replace_the_target_and_settings_add_to_it(saved):
    source = Population(wild_type=GENOME, width=1, height=1)
    terms = [(0.5, 0.2, 0.1), (0.3, 0.7, 0.1), (0.1, 0.5, 0.2)]
    branch = source.branch(
        params=saved("ENV_GAUSSIAN 0.5 0.2 0.1"), settings={"ENV_ADD_GAUSSIAN": terms[1:]}
    )
    assert branch.best().metabolic_error == evaluate(GENOME, gaussians=terms).metabolic_error
    with pytest.warns(InputWarning, match="outside the limits of length"):
        kept = source.branch(params=saved("MAX_GENOME_LENGTH 100"))
    assert kept.best().metabolic_error == source.best().metabolic_error


WORDS = st.sampled_from([*TEXT.split(), "-1", "1e400", "nan", "9" * 19, "#", "\0", "é", "\n", "\n"])


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 200), WORDS), max_size=3))
def test_any_edit_is_run_or_refused(tmp_path_factory, edits):
    words = re.findall(r"\S+|\n", TEXT)
    for place, word in edits:
        words[place % len(words)] = word
    (path := tmp_path_factory.getbasetemp() / "edited.in").write_text(" ".join(words))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", InputWarning)
            population = Population(params=path, wild_type=GENOME[:3000], width=2, height=2)
    except ValueError as error:
        assert str(error).startswith((f"{path}:", "evolve: the founder has"))  # noqa: PT017
    else:
        assert 0 <= population.step().best.metabolic_error[0, 0] <= 1


@pytest.mark.skipif(not EXAMPLES, reason="Debian's aevol is not installed")
def test_debians_examples_run(tmp_path):
    for number, example in enumerate(EXAMPLES):
        evolve(tmp_path / str(number), "--params", example, "-n", 30)
        best = np.loadtxt(tmp_path / f"{number}/stats/stat_fitness_best.out")
        assert best[0, 3] == 5000
        assert best[30, 4] < best[0, 4]


@pytest.mark.parametrize(
    "text",
    [
        GENOME,
        f"\ufeff# A title\r\n\r\n{GENOME}\r\n\r\n",
        ">wild type 1\n" + "\n".join(GENOME[i : i + 70] for i in range(0, len(GENOME), 70)),
        ",".join(GENOME),
        "\n".join(GENOME),
        gzip.compress(f'"{GENOME}"'.encode()),
    ],
    ids=["bare", "windows", "fasta", "row", "column", "gzip"],
)
def test_a_genome_file_as_users_save_it(text, saved):
    assert Population(wild_type=str(saved(text, "wild")), width=1, height=1).genomes() == [GENOME]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ": the file holds no genome"),
        (f"wild type 1\n{GENOME}", ":1: character 1 is 'w', .* start a title with #"),
        (f"{GENOME}\n{GENOME}\n", ":2: this may be a second genome"),
        (f"{GENOME[:150]}\n" * 4, ": a line is repeated"),
        (">a\n0101\n>b\n0101", ":3: a second sequence"),
        ("0101\n0121", ":2: character 3 is '2'"),
    ],
    ids=["empty", "title", "two", "clones", "fasta", "digit"],
)
def test_a_bad_genome_file(text, message, saved):
    path = saved(text, "wild")
    with pytest.raises(FormatError, match=f"^{path}{message}"):
        evaluate(path)
