"""What gets deployed: constituents, value networks, the switching rule and the bundle."""
