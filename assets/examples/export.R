# Writes the aravo and mafragh examples from the R package ade4.
# From the project's root: Rscript assets/examples/export.R

data(aravo, mafragh, package = "ade4")

write_table <- function(table, example, name, id, labels = rownames(table)) {
  folder <- file.path("assets", "examples", example)
  dir.create(folder, showWarnings = FALSE)
  table <- cbind(setNames(data.frame(labels), id), table)
  write.csv(table, file.path(folder, paste0(name, ".csv")), row.names = FALSE, quote = FALSE)
}

write_table(aravo$spe, "aravo", "abundance", "site")
write_table(aravo$traits, "aravo", "traits", "species")
write_table(aravo$env, "aravo", "environment", "site")

# ade4 numbers mafragh's species in the order of the tree's tips; here they get the tips' names.
tips <- regmatches(mafragh$tre, gregexpr("(?<=[(,])[^(),:]+", mafragh$tre, perl = TRUE))[[1]]
stopifnot(length(tips) == ncol(mafragh$flo))
write_table(setNames(mafragh$flo, tips), "mafragh", "abundance", "site")
write_table(do.call(cbind, unname(mafragh$traits)), "mafragh", "traits", "species", tips)
write_table(mafragh$env, "mafragh", "environment", "site")
writeLines(mafragh$tre, file.path("assets", "examples", "mafragh", "tree.nwk"))
