"""What stands above every page: the tabs, the high-voltage banner and the readouts."""
