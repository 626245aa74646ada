"""The Coatings page."""
