"""`wavelens watch`: the inbox followed as it fills, and the page and feeds."""
