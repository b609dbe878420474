"""Habits: each person's stays and places, home and work among them."""
