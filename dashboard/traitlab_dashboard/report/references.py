"""The works that a methods paragraph may cite, by the words that cite them."""

_REFERENCES = {
    "Benjamini & Hochberg 1995": (
        "Benjamini, Y. & Hochberg, Y. (1995). Controlling the false discovery rate: a practical and powerful"
        " approach to multiple testing. Journal of the Royal Statistical Society B 57, 289–300."
    ),
    "Dray & Legendre 2008": (
        "Dray, S. & Legendre, P. (2008). Testing the species traits–environment relationships: the "
        "fourth-corner problem revisited. Ecology 89, 3400–3412."
    ),
    "Jamil et al. 2013": (
        "Jamil, T., Ozinga, W. A., Kleyer, M. & ter Braak, C. J. F. (2013). Selecting traits that explain "
        "species–environment relationships: a generalized linear mixed model approach. Journal of Vegetation"
        " Science 24, 988–1000."
    ),
    "Ruffley et al. 2019": (
        "Ruffley, M., Peterson, K., Week, B., Tank, D. C. & Harmon, L. J. (2019). Identifying models of "
        "trait-mediated community assembly using random forests and approximate Bayesian computation. "
        "Ecology and Evolution 9, 13218–13230."
    ),
    "ter Braak 2019": (
        "ter Braak, C. J. F. (2019). New robust weighted averaging- and model-based methods for assessing "
        "trait–environment relationships. Methods in Ecology and Evolution 10, 1962–1971."
    ),
    "ter Braak, Cormont & Dray 2012": (
        "ter Braak, C. J. F., Cormont, A. & Dray, S. (2012). Improved testing of species traits–environment "
        "relationships in the fourth-corner problem. Ecology 93, 1525–1526."
    ),
    "ter Braak, Peres-Neto & Dray 2017": (
        "ter Braak, C. J. F., Peres-Neto, P. & Dray, S. (2017). A critical issue in model-based inference "
        "for studying trait-based community assembly and a solution. PeerJ 5, e2885."
    ),
    "Warton, Shipley & Hastie 2015": (
        "Warton, D. I., Shipley, B. & Hastie, T. (2015). CATS regression: a model-based approach to studying"
        " trait-based community assembly. Methods in Ecology and Evolution 6, 389–398."
    ),
    "Webb et al. 2002": (
        "Webb, C. O., Ackerly, D. D., McPeek, M. A. & Donoghue, M. J. (2002). Phylogenies and community "
        "ecology. Annual Review of Ecology and Systematics 33, 475–505."
    ),
}


def cited_in(paragraph: str) -> list[str]:
    return [reference for words, reference in _REFERENCES.items() if words in paragraph]
