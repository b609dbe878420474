"""Results as pictures: web maps, still images and the habits report."""
