# One permutation refits only the model with the interaction: the null fit does not change.
cells <- read_cells()
variable <- cells$e[cells$species == 1]
cpu_seconds(function() {
  cells$te <- cells$t * sample(variable)[cells$site]
  deviance(glm(y ~ site + species + te, family = poisson, data = cells))
})
