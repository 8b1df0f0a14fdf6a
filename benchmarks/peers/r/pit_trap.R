# One bootstrap. The time of a test with a single bootstrap is taken off, so that set-up is not counted.
library(mvabund)
fit <- traitglm(read_table("abundance"), read_table("environment"), read_table("traits"), composition = TRUE)
test <- function(count) anova(fit, nBoot = count, show.time = "none")
set_up <- cpu_seconds(function() test(1))
(cpu_seconds(function() test(1 + resamples), warm_up = function() NULL) - set_up) / resamples
