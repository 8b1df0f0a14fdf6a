"""The Sweeps page: parameter sweeps and study planning."""
