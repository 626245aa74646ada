"""The protocols that carry bytes to an instrument. `instruments.port` chooses among them."""
