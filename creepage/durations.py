"""The times of a long test in words. They are in hours however long they are."""


def hours(seconds: float) -> str:
    """Never rounded up, so that a test does not seem complete before it is."""
    whole, minutes = divmod(int(seconds + 1e-6) // 60, 60)
    if not whole:
        return f"{minutes} min" if minutes >= 2 else f"{int(seconds + 1e-6)} s"
    return f"{whole} h {minutes:02} min" if minutes else f"{whole} h"


def clock_span(seconds: float) -> str:
    """Hours, minutes and seconds, such as 112:04:09."""
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
