"""The two papers' studies, written as sweeps, with our figures beside theirs."""
