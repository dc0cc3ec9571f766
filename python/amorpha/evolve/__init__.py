"""The Aevol model of evolution: score a genome, or evolve populations. Results are NumPy arrays."""

from ._evaluate import Evaluation, Protein, Rna, evaluate
from ._population import Population, Statistics

__all__ = ["Evaluation", "Population", "Protein", "Rna", "Statistics", "evaluate"]
