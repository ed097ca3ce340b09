"""The training loop and the splits that every task shares."""
