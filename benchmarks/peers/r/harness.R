# Times one peer and prints its CPU seconds: Rscript harness.R SCRIPT NAME=VALUE ...
# The script sees the settings as variables, reads its input from the working folder,
# and ends with the seconds that it measured.

# The same rule as benchmarks/timing.py. A slow job passes a smaller one as its warm-up.
cpu_seconds <- function(work, warm_up = work) {
  warm_up()
  now <- function() sum(proc.time()[c("user.self", "sys.self")])
  start <- now()
  runs <- 0
  while (now() - start < 1) {
    work()
    runs <- runs + 1
  }
  (now() - start) / runs
}

read_table <- function(name) {
  read.csv(paste0(name, ".csv"), row.names = 1, stringsAsFactors = TRUE)
}

# A survey of one trait and one variable, with a row for each cell of the abundance table.
read_cells <- function() {
  abundance <- as.matrix(read_table("abundance"))
  site <- c(row(abundance))
  species <- c(col(abundance))
  data.frame(
    y = c(abundance), site = factor(site), species = factor(species),
    e = scale(read_table("environment"))[site], t = scale(read_table("traits"))[species]
  )
}

arguments <- commandArgs(trailingOnly = TRUE)
for (setting in strsplit(arguments[-1], "=")) assign(setting[1], type.convert(setting[2], as.is = TRUE))
set.seed(1)
cat("\n", source(arguments[1])$value, "\n")
