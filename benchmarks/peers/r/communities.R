# One community, averaged over the three models, under the paper's priors.
simulate <- function(count) {
  for (model in c("neutral", "filtering", "competition")) {
    CAMI::SimCommunityAssembly(
      count, n_regional, n_local,
      traitsim = "BM", comsim = model, sig2 = c(1, 10), tau = c(1, 60), disable.bar = TRUE
    )
  }
}
cpu_seconds(function() simulate(rows_per_model), warm_up = function() simulate(1)) / (3 * rows_per_model)
