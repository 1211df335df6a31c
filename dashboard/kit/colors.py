"""Colours that keep their meaning on every page. All are mid tones, which show on white and on black."""

BLUE, GREEN, AMBER, RED, PURPLE = "#4285c9", "#2f9e6b", "#d9932b", "#d9534f", "#9670cc"
TEAL, PINK, BROWN, OLIVE, GREY = "#2aa5b0", "#d46aa5", "#a6744f", "#93a03a", "#8b929c"

STATUSES = {
    "pass": GREEN,
    "repaired": TEAL,
    "wrapper_fault": AMBER,
    "mismatch": RED,
    "bypassed": BROWN,
    "runtime_error": PINK,
    "compile_error": PURPLE,
    "crash": "#b0405f",
    "timeout": "#e0733a",
    "runs": BLUE,
    "compiles": "#74a9d8",
    "inconclusive": OLIVE,
    "reference_error": "#6f7fa8",
    "unsupported": "#a39684",
    "not validated": GREY,
}
KERNEL_KINDS = {
    "pointwise": BLUE,
    "reduction": AMBER,
    "persistent_reduction": PURPLE,
    "split_scan": TEAL,
    "template": PINK,
    "foreach": OLIVE,
    "custom": BROWN,
}
LOWERINGS = {"triton": BLUE, "library": AMBER, "fallback": PINK}
LICENSES = {"permissive": GREEN, "copyleft": AMBER, "unknown": GREY}
SEVERITIES = {"error": RED, "warning": AMBER, "note": BLUE}
_ALL = STATUSES | KERNEL_KINDS | LOWERINGS | LICENSES | SEVERITIES


def of(name: object) -> str:
    """Return the colour of a status, kernel kind, lowering, licence category or severity. Any other name is grey."""
    return _ALL.get(str(name).lower(), GREY)
