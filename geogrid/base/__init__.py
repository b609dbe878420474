"""What every other part uses. This file imports nothing, so that help starts at once."""
