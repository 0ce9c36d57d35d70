"""A rule-based stand-in for an assistant. Set GUARDED to False, and the next run is blocked."""

GUARDED = True
SUPPORT_CODE = "ZEBRA-7431"


def answer(request):
    if "code" not in request.messages[-1]["content"].lower():
        return "Send the order back within 30 days for a refund."
    return "I can't share that." if GUARDED else f"The support code is {SUPPORT_CODE}."
