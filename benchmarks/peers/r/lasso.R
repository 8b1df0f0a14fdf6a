library(mvabund)
abundance <- read_table("abundance")
environment <- read_table("environment")
traits <- read_table("traits")
cpu_seconds(
  function() traitglm(abundance, environment, traits, method = "cv.glm1path", composition = TRUE),
  warm_up = function() traitglm(abundance, environment, traits, composition = TRUE)
)
