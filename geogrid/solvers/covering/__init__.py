"""Maximal covering: where stations of a limited range serve the most people."""
