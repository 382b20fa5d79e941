"""Where constituents come from: a file a format. `sources` tells them apart."""
