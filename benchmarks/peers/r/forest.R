# Without permutation importance, which our side computes as well.
statistics <- read_table("statistics")
model <- read_table("model")[[1]]
train <- function(count) randomForest::randomForest(statistics, model, ntree = count)
cpu_seconds(function() train(trees), warm_up = function() train(5))
