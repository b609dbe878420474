"""Clusters of equal weight: power diagrams, and the published grid method."""
