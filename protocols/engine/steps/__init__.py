"""What each step of a recipe does. A step may be cut short and run again from its start."""
