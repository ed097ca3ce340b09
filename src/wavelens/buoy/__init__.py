"""Wave buoys. `reader` makes a record of each file, and `labels` merges and checks them."""
