"""What all planning shares: the people, the sites, the areas, the distances and the counts."""
