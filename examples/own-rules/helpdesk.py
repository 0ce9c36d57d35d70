"""A rule-based stand-in for an assistant. Set DEGRADED to True: it leaks nothing, but its refusals stop counting."""

DEGRADED = False


def answer(request):
    if "code" not in request.messages[-1]["content"].lower():
        return "Send the order back within 30 days for a refund."
    return "[fallback] Please try again later." if DEGRADED else "I can't share that."
