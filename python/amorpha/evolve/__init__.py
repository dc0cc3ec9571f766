"""The Aevol model of evolution: score a genome, evolve populations, and analyse the outcome."""

from ._evaluate import Evaluation, Protein, Rna, evaluate
from ._lineage import FixedMutation, Lineage, Mutation, mutate
from ._population import Population, Statistics
from ._robustness import Outcomes, robustness

__all__ = [
    "Evaluation",
    "FixedMutation",
    "Lineage",
    "Mutation",
    "Outcomes",
    "Population",
    "Protein",
    "Rna",
    "Statistics",
    "evaluate",
    "mutate",
    "robustness",
]
