"""One module per buoy format. `wavelens.buoy.reader` chooses among them."""
