# Both sides fit Poisson counts, since the peer's negative-binomial fit does not converge on aravo.
cells <- read_cells()
cells$te <- cells$t * cells$e
cpu_seconds(function() {
  glmmTMB::glmmTMB(y ~ site + species + te + (0 + e | species), family = poisson, data = cells)
})
