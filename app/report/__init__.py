"""PDF files: reports and printable stickers."""
