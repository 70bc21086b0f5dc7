"""The works that a methods paragraph may cite, under the words that cite them."""

REFERENCES = {
    "Aitchison, 1982": "Aitchison J (1982). The statistical analysis of compositional data. "
    "Journal of the Royal Statistical Society B 44:139–177.",
    "Anderson, 2001": "Anderson MJ (2001). A new method for non-parametric multivariate analysis of "
    "variance. Austral Ecology 26:32–46.",
    "Anderson, 2006": "Anderson MJ (2006). Distance-based tests for homogeneity of multivariate dispersions. "
    "Biometrics 62:245–253.",
    "Benjamini and Hochberg, 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a "
    "practical and powerful approach to multiple testing. Journal of the Royal Statistical Society B "
    "57:289–300.",
    "Besag and Clifford, 1991": "Besag J, Clifford P (1991). Sequential Monte Carlo p-values. "
    "Biometrika 78:301–304.",
    "Cho et al., 2009": "Cho SB, Kim J, Kim JH (2009). Identifying set-wise differential co-expression in "
    "gene expression microarray data. BMC Bioinformatics 10:109.",
    "Gretton et al., 2005": "Gretton A, Bousquet O, Smola A, Schölkopf B (2005). Measuring statistical "
    "dependence with Hilbert-Schmidt norms. Algorithmic Learning Theory, "
    "Lecture Notes in Computer Science 3734:63–77.",
    "Holm, 1979": "Holm S (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6:65–70.",
    "Kazi-Aoual et al., 1995": "Kazi-Aoual F, Hitier S, Sabatier R, Lebreton J-D (1995). Refined "
    "approximations to permutation tests for multivariate inference. Computational Statistics & Data "
    "Analysis 20:643–656.",
    "Legendre and Gallagher, 2001": "Legendre P, Gallagher ED (2001). Ecologically meaningful "
    "transformations for ordination of species data. Oecologia 129:271–280.",
    "Liu and Xie, 2020": "Liu Y, Xie J (2020). Cauchy combination test: a powerful test with analytic "
    "p-value calculation under arbitrary dependency structures. Journal of the American Statistical "
    "Association 115:393–402.",
    "Panda et al., 2025": "Panda S, Shen C, Perry R, Zorn J, Lutz A, Priebe CE, Vogelstein JT (2025). "
    "Universally consistent K-sample tests via dependence measures. Statistics & Probability Letters "
    "216:110278. doi:10.1016/j.spl.2024.110278.",
    "Panda et al., 2018": "Panda S, Shen C, Vogelstein JT (2018). Learning interpretable characteristic "
    "kernels via decision forests. arXiv:1812.00029.",
    "Pillai, 1955": "Pillai KCS (1955). Some new test criteria in multivariate analysis. "
    "Annals of Mathematical Statistics 26:117–121.",
    "Song and Wu, 2024": "Song H, Wu MC (2024). Multivariate differential association analysis. "
    "Stat 13(2):e704. doi:10.1002/sta4.704.",
    "Song et al., 2012": "Song L, Smola A, Gretton A, Bedo J, Borgwardt K (2012). Feature selection via "
    "dependence maximization. Journal of Machine Learning Research 13:1393–1434.",
    "Székely and Rizzo, 2014": "Székely GJ, Rizzo ML (2014). Partial distance correlation with methods for "
    "dissimilarities. Annals of Statistics 42:2382–2412.",
    "Vogelstein et al., 2019": "Vogelstein JT, Bridgeford EW, Wang Q, Priebe CE, Maggioni M, Shen C (2019). "
    "Discovering and deciphering relationships across disparate data modalities. eLife 8:e41690.",
    "Westfall and Young, 1993": "Westfall PH, Young SS (1993). Resampling-based multiple testing: examples "
    "and methods for p-value adjustment. Wiley, New York.",
    "Wilson, 1927": "Wilson EB (1927). Probable inference, the law of succession, and statistical inference. "
    "Journal of the American Statistical Association 22:209–212.",
    "Wu, 1986": "Wu CFJ (1986). Jackknife, bootstrap and other resampling methods in regression analysis. "
    "Annals of Statistics 14:1261–1295.",
}


def cited_in(paragraph: str) -> list[str]:
    return sorted(reference for citation, reference in REFERENCES.items() if citation in paragraph)
