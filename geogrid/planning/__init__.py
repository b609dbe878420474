"""Zones, coverage and the scoring of plans. Each goes: prepare, solve, draw, measure."""
