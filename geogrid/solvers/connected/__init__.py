"""Even clusters of whole units, each connected in a graph of shared borders."""
