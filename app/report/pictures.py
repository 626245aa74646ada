"""Logos and photos, made ready for a page."""

import io

from PIL import Image, ImageOps

from creepage.errors import CreepageError


def on_paper(content: bytes, size_px: tuple[int, int], kind: str, most_megapixels: int) -> bytes:
    """A PNG or JPEG as a file of this kind: upright, on white, and no larger than `size_px`."""
    too_large = CreepageError("It has too many pixels.")
    try:
        picture = Image.open(io.BytesIO(content), formats=("PNG", "JPEG"))
        if picture.width * picture.height > most_megapixels * 1e6:
            raise too_large
        picture.draft(None, (max(size_px), max(size_px)))  # A JPEG is quicker to read small.
        upright = ImageOps.exif_transpose(picture)
        if upright.mode == "I;16":  # Converting it as it is would turn every grey to white.
            upright = upright.point(lambda level: level / 256)
        upright = upright.convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        raise CreepageError("It is damaged, or is another kind of file.") from None
    upright.thumbnail(size_px)
    paper, file = Image.new("RGB", upright.size, "white"), io.BytesIO()
    paper.paste(upright, mask=upright)
    paper.save(file, kind)
    return file.getvalue()
