"""Durations and climates as a person would say them."""


def span(seconds: float) -> str:
    seconds = round(abs(seconds))
    if seconds < 120:
        return f"{seconds} s"
    whole, minutes = divmod(round(seconds / 60), 60)
    if whole >= 72:
        return f"{whole // 24} days"
    return f"{whole} h {minutes:02} min" if whole else f"{minutes} min"


def describe_climate(temperature_c: float, humidity_pct: float) -> str:
    return f"{round(temperature_c, 1):g} °C and {round(humidity_pct, 1):g} %RH"


CUT_SHORT = " Its wetting test is cut short. Resume the run to confirm the outcome."
