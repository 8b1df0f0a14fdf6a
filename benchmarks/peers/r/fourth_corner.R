environment <- read_table("environment")
abundance <- read_table("abundance")
traits <- read_table("traits")
test <- function(count) {
  ade4::fourthcorner(
    environment, abundance, traits,
    modeltype = 6, nrepet = count, p.adjust.method.G = "fdr", p.adjust.method.D = "fdr"
  )
}
cpu_seconds(function() test(resamples), warm_up = function() test(9))
