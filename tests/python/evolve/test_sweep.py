"""`amorpha evolve sweep`: each of its runs is the single run, and all stop and resume together."""

import csv
import shutil
import signal

import pytest
from evolution import FIRST_RUN, evolve, files
from jobs import started, wait_for_size
from support import run

import amorpha.evolve

SMALL = ("-w", 4, "-h", 3, "-g", 2000, "-s", 3, "--set", "MAX_GENOME_LENGTH 4000")
RATES = ("--vary", "m=1e-5,1e-4")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "sweep"


def command(folder, *flags, device="cpu"):
    return ["evolve", "sweep", *map(str, ["-o", folder, "--device", device, *flags])]


def sweep(folder, *flags, device="cpu", **options):
    return run(*command(folder, *flags, device=device), **options)


def conditions(folder):
    with (folder / "conditions.csv").open(newline="") as file:
        return list(csv.reader(file))


def test_each_run_is_the_single_run_with_its_settings_and_seed(folder, tmp_path, device):
    varied = ("--vary", "Mutation-Rate=1e-5, 2E-4", "--vary", "WORLD_SIZE=4 3,2 2")
    common = (*SMALL, "-n", 25, "-b", 10, "--record-tree", "--stats-step", 2)
    sweep(folder, *varied, *common, "--replicates", 2, device=device)
    header, *rows = conditions(folder)
    assert header == ["folder", "Mutation-Rate", "WORLD_SIZE"]
    assert [row[1:] for row in rows] == [[m, s] for m in ("1e-5", "2E-4") for s in ("4 3", "2 2")]
    assert rows[3][0] == "Mutation-Rate=2E-4,WORLD_SIZE=2_2"
    for c, (name, rate, size) in enumerate(rows):
        r = c % 2
        flags = ("-m", rate, "--set", f"WORLD_SIZE {size}", *common[:6], *common[8:])
        evolve(tmp_path / str(c), *flags, "-s", 3 + 2 * c + r)
        assert files(folder / name / f"replicate_{r}") == files(tmp_path / str(c))


def test_so_it_is_under_reduced_rules(folder, tmp_path, device):
    model = FIRST_RUN[:8]
    sweep(folder, *model, "--vary", "m=1e-5,1e-4,1e-3", "-s", 7, "-n", 30, device=device)
    evolve(tmp_path / "alone", *model, "-m", 1e-3, "-s", 9, "-n", 30)
    assert files(folder / "m=1e-3/replicate_0") == files(tmp_path / "alone")


def test_and_from_a_source(folder, tmp_path, device):
    evolve(wild := tmp_path / "wild", *SMALL, "-m", 1e-4, "-n", 20)
    varied = ("--vary", "selection_scheme=fittest,linear_ranking 1.5")
    sweep(folder, wild, *varied, "-s", 50, "-n", 10, device=device)
    scheme = ("--set", "SELECTION_SCHEME linear_ranking 1.5")
    run("evolve", "branch", wild, *scheme, "-s", 51, "-n", 10, "-o", tmp_path / "alone")
    own = folder / "selection_scheme=linear_ranking_1.5/replicate_0"
    assert files(own) == files(tmp_path / "alone")
    assert "name one of its conditions" in run("evolve", "inspect", folder, status=2).stderr


def test_each_replicate_continues_its_own_source_which_is_never_replaced(folder, tmp_path):
    sweep(folder, *SMALL, *RATES, "--replicates", 2, "-n", 10)
    before = files(folder)
    source = folder / "m=1e-4"
    sweep(tmp_path / "next", source, "--vary", "k=500,750", "-s", 50, "-n", 5)
    flags = (source, "--replicate", 1, "-k", 750, "-s", 53, "-n", 5, "--overwrite", "-o")
    run("evolve", "branch", *flags, tmp_path / "alone")
    assert files(tmp_path / "next/k=750/replicate_1") == files(tmp_path / "alone")
    founder = f"# Founder: the population of {source}/replicate_1/backup/backup_10.ckpt\n"
    assert founder in (tmp_path / "alone/settings.in").read_text()
    assert "is an input" in run("evolve", "branch", *flags, folder, status=2).stderr
    assert "is an input" in sweep(folder, source, *RATES, "--overwrite", status=2).stderr
    assert files(folder) == before


def test_python_writes_the_same_folder(folder, tmp_path, device):
    varied = {"mutation_rate": [1e-5, 2e-4], "WORLD_SIZE": [(4, 3), (2, 2)]}
    common = {"genome_size": 2000, "seed": 3, "settings": {"BACKUP_STEP": 10}, "replicates": 2}
    assert amorpha.evolve.sweep(folder, varied, generations=10, device=device, **common) == folder
    amorpha.evolve.sweep(folder, resume=True, until=15, device=device)
    flags = ("--vary", "mutation_rate=1e-05,0.0002", "--vary", "WORLD_SIZE=4 3,2 2", "-g", 2000)
    sweep(tmp_path / "command", *flags, "-s", 3, "-b", 10, "--replicates", 2, "-n", 15)
    assert files(folder) == files(tmp_path / "command")

    source = amorpha.evolve.Population.load(folder / conditions(folder)[1][0], replicate="all")
    amorpha.evolve.sweep(tmp_path / "next", {"k": [1, 2]}, source=source, generations=0)
    continued = amorpha.evolve.Population.load(tmp_path / "next/k=2", replicate=1)
    assert continued.genomes() == source.genomes(1)
    with pytest.raises(ValueError, match=r"(?s)mutation_rate=2: .*mutation_rate=3: "):
        amorpha.evolve.sweep(tmp_path / "bad", {"mutation_rate": [0, 2, 3]})
    assert not (tmp_path / "bad").exists()


def test_varied_seeds_are_taken_as_typed(folder, tmp_path):
    model = FIRST_RUN[:8]
    sweep(folder, *model, "--vary", "seed=10,20", *RATES, "--replicates", 2, "-n", 5)
    evolve(tmp_path / "alone", *model, "-m", 1e-4, "-s", 21, "-n", 5)
    assert files(folder / "seed=20,m=1e-4/replicate_1") == files(tmp_path / "alone")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_resumes_and_extends(stop, folder, tmp_path, device):
    flags = (*SMALL, *RATES, "--vary", "STATS_BEST=1,7", "-b", 300)
    own = folder / "m=1e-4,STATS_BEST=1/replicate_0"
    with started(["amorpha", *command(folder, *flags, "-n", 10**9, device=device)]) as process:
        assert wait_for_size(process, own / "backup/backup_600.ckpt", 1)
        for inner in (own, own.parent):
            assert "another process" in evolve(inner, "-r", "last", status=1).stderr
        process.send_signal(stop)
        process.communicate(timeout=60)
    last = max(int(path.stem[7:]) for path in folder.rglob("*.ckpt"))
    sweep(folder, "-r", "last", "--until", last + 10, device=device)
    evolve(own, "-r", "last", "-n", 5)
    evolve(folder, "-r", "last", "--until", last + 20, device=device)
    sweep(tmp_path / "whole", *flags, "-n", last + 20)
    assert files(tmp_path / "whole").items() <= files(folder).items()
    assert "is finished" in sweep(folder, "-r", "last").stderr


@pytest.fixture(scope="module")
def two_rates(tmp_path_factory):
    path = tmp_path_factory.mktemp("two_rates")
    sweep(path, *FIRST_RUN[:8], *RATES, "--vary", "k=500", "-n", 5)
    return path


@pytest.fixture
def finished(two_rates, folder):
    return shutil.copytree(two_rates, folder)


def test_a_sweep_is_replaced_only_on_request_and_by_a_sound_one(finished, two_rates):
    assert "already holds a run" in sweep(finished, *FIRST_RUN, "--vary", "k=1,2", status=1).stderr
    assert "already holds a run" in evolve(finished, *FIRST_RUN, status=1).stderr
    sweep(finished, *FIRST_RUN, "--vary", "k=1,-2", "--overwrite", status=2)
    hopeless = sweep(finished, *FIRST_RUN, "--vary", "g=2000,22", "--overwrite", status=1)
    assert "better than having no genes" in hopeless.stderr
    assert files(finished) == files(two_rates)
    (finished / "m=1e-5,k=500/notes.txt").write_text("mine")
    evolve(finished, *FIRST_RUN, "-n", 1, "--overwrite")
    kept = {"backup", "stats", "settings.in", "m=1e-5,k=500"}
    assert {path.name for path in finished.iterdir()} == kept


def test_a_sweep_resumes_after_a_spreadsheet_saved_its_conditions(finished):
    rows = "".join(";".join(row) + "\r\n" for row in conditions(finished))
    (finished / "conditions.csv").write_bytes(b"\xef\xbb\xbf" + rows.encode() + b";;\r\n")
    assert "of 2 replicates" in sweep(finished, "-r", "last", "-n", 1).stderr


def test_a_sweep_killed_among_its_first_checkpoints_is_started_anew(folder):
    flags = (*RATES, *SMALL, "--replicates", 2, "-n", 3)
    sweep(folder, *flags)
    whole = files(folder)
    for written_later in ("stats/*", "backup/backup_3.ckpt", "best_last_org.txt"):
        for path in list(folder.glob(f"*/*/{written_later}")):
            path.unlink()
    (folder / "m=1e-4/replicate_1/backup/backup_0.ckpt").unlink()
    assert "start the run anew" in sweep(folder, "-r", "last", status=1).stderr
    sweep(folder, *flags)
    assert files(folder) == whole


@pytest.mark.parametrize("lost", ["backup", "backup/*"])
def test_a_sweep_goes_on_without_a_run_that_lost_its_checkpoints(finished, lost, tmp_path):
    harmed = finished / "m=1e-5,k=500/replicate_0"
    for path in list(harmed.glob(lost)):
        path.rename(tmp_path / path.name)
    assert f"move {harmed} away" in sweep(finished, "-r", "last", "-n", 1, status=1).stderr
    harmed.rename(tmp_path / "harmed")
    assert "1 generation" in sweep(finished, "-r", "last", "-n", 1).stderr


def test_a_users_own_table_of_conditions_stays(folder):
    folder.mkdir()
    (folder / "conditions.csv").write_text("mine")
    assert "would replace this file" in sweep(folder, *FIRST_RUN[:8], *RATES, status=1).stderr
    evolve(folder, *FIRST_RUN, "-n", 1, "--overwrite")
    assert (folder / "conditions.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("flags", "messages"),
    [
        ("", ["needs a keyword to vary"]),
        ("--vary m", ["a keyword and its values"]),
        ("--vary m=1e-5,,1e-4", ["a value is empty"]),
        ("--vary m=1e-5,2,fast", ["m=2: ", "rate is 2", "m=fast: "]),
        ("--vary MUTATON_RATE=1,2", ["MUTATON_RATE=1: ", "unknown"]),
        ("--vary m=1e-5,1E-5", ["two conditions would have the folder"]),
        ("--vary m=1e-5,0.00001", ["the settings are those of m=1e-5"]),
        ("--vary m=0 --vary MUTATION_RATE=1e-5", ["are the same"]),
        ("--vary seed=1,2 --replicates 3", ["at least 3 apart"]),
        ("--vary nsteps=1,2", ["cannot be varied"]),
        ("--vary k=1,2 --replicates 50001", ["limit of 100000"]),
        ("--vary k=1,2 --replicate 3", ["--replicates"]),
        ("--vary k=1,2 -r last", ["--vary cannot go with --resume"]),
    ],
)
def test_bad_conditions_write_nothing(flags, messages, folder):
    refusal = sweep(folder, *flags.split(), status=2).stderr
    assert all(message in refusal for message in messages), refusal
    assert not folder.exists()
