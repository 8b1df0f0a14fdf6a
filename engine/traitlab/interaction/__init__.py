"""Testing for a link between a trait and the environment (ter Braak, Peres-Neto & Dray 2017)."""
