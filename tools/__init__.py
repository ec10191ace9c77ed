"""The commands behind `./x`."""
