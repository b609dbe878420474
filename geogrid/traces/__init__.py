"""GPS traces: each person's fixes in order, their stops, and the time that each counts for."""
