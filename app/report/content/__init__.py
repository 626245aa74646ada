"""The content of reports and of `creepage trace`, apart from how it is drawn."""
