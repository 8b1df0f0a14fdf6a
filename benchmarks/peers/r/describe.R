# Prints a line each for R, its BLAS, and those of the packages named as arguments that are installed.
cat("R\t", format(getRversion()), "\n", sep = "")
cat("BLAS\t", extSoftVersion()[["BLAS"]], "\n", sep = "")
for (package in commandArgs(trailingOnly = TRUE)) {
  if (nzchar(system.file(package = package))) {
    cat(package, "\t", packageDescription(package)$Version, "\n", sep = "")
  }
}
