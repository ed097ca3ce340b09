"""What the text formats share: from cells, to a table, to times and measures."""
