"""Write the simulated example study: `python example_data/make.py [FOLDER]`."""

import sys
from pathlib import Path

from kerdaa_cli.analysis.simulate import simulate

GENERA = [
    "Bacteroides", "Faecalibacterium", "Blautia", "Prevotella", "Alistipes", "Roseburia", "Ruminococcus",
    "Bifidobacterium", "Parabacteroides", "Coprococcus", "Dorea", "Anaerostipes", "Collinsella",
    "Akkermansia", "Lachnospira", "Oscillibacter", "Streptococcus", "Dialister", "Sutterella",
    "Odoribacter", "Escherichia", "Bilophila", "Veillonella", "Lactobacillus", "Eggerthella", "Haemophilus",
    "Desulfovibrio", "Enterococcus", "Klebsiella", "Fusobacterium",
]  # fmt: skip
METABOLITES = [
    "acetate", "propionate", "butyrate", "glutamate", "alanine", "lactate", "valerate", "succinate",
    "deoxycholate", "lithocholate", "glycine", "cholate", "taurine", "tryptophan", "indole", "putrescine",
    "cadaverine", "choline", "trimethylamine", "nicotinate",
]  # fmt: skip


def make(folder: Path) -> None:
    study = simulate(
        "microbiome",
        samples=(45, 50),
        dependence=0.2,
        effect=0.7,
        features=len(GENERA),
        y_features=len(METABOLITES),
        seed=0,
    )
    taxa = study.x.set_axis(GENERA, axis="columns")
    taxa.insert(0, "arm", study.metadata["group"].map({"A": "placebo", "B": "treated"}))
    taxa.to_csv(folder / "taxa.csv", lineterminator="\n")
    metabolites = study.y.set_axis(METABOLITES, axis="columns")
    metabolites.to_csv(folder / "metab.csv", float_format="%.5g", lineterminator="\n")


if __name__ == "__main__":
    make(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
