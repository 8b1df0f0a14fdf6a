tree <- ape::read.tree("tree.nwk")
trait <- read_table("trait")
communities <- as.matrix(read_table("communities"))
test <- function(count) {
  for (distances in list(ape::cophenetic.phylo(tree), as.matrix(dist(trait)))) {
    picante::ses.mpd(communities, distances, null.model = "taxa.labels", runs = count)
    picante::ses.mntd(communities, distances, null.model = "taxa.labels", runs = count)
  }
}
cpu_seconds(function() test(runs), warm_up = function() test(9))
