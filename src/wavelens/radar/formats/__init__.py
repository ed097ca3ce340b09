"""One module per radar format. `wavelens.radar.reader` chooses among them."""
