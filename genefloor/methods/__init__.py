"""Pure statistics: arrays in, arrays out, one method a file."""
