"""The one kind of error that users see."""


class CreepageError(ValueError):
    """A fault that the user can fix. Its text names the cause and the fix."""


def explain(error: CreepageError | OSError) -> str:
    """One sentence for the user, also for a full disk or a vanished folder."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error)
