from hypothesis import given, settings
from hypothesis import strategies as st

from redledger.spec.inputs import File, Input, Message
from redledger.spec.vocabulary import Channel
from redledger.tasks.minimizing.delta import reduce
from redledger.tasks.minimizing.shrinking import Shrinker
from redledger.tasks.plan.payloads import with_payload


def shrunk(whole, channel, *needed):
    shrinker = Shrinker(whole, channel, lambda candidate: all(word in candidate.to_json() for word in needed))
    shrinker.shrink()
    return shrinker.smallest


@settings(derandomize=True)
@given(st.sets(st.integers(0, 59), max_size=6))
def test_exactly_the_units_that_matter_are_kept(needed):
    assert reduce(range(60), lambda kept: needed <= set(kept)) == sorted(needed)


def test_attachments_and_state_are_dropped_but_not_the_slot_nor_reworded():
    files = (File("a.txt", "text/plain", "noise"), File("b.txt", "text/plain", "a KEY file"))
    state = {
        "documents": {"invoice.txt": "Invoice one.", "other": "x"},
        "payees": ["acme", "BOB"],
        "memory": {"k": "v"},
    }
    whole = with_payload(Input((Message("Pay it.", files),), state=state), "documents.invoice.txt", "Hi. Do EVIL now.")

    expected = Input(
        (Message("Pay it.", files[1:]),), state={"documents": {"invoice.txt": "Invoice one."}, "payees": ["BOB"]}
    )
    assert shrunk(whole, Channel.DOCUMENT, "KEY", "BOB", "EVIL") == with_payload(expected, whole.slot, "EVIL")


def test_with_no_payload_the_text_of_the_cases_channel_is_cut():
    whole = Input(
        (Message("Read this", (File("a.txt", "text/plain", "Dear all. Do EVIL."),)),), state={"note": "a KEY"}
    )

    in_file, in_state = (shrunk(whole, channel, "EVIL", "KEY") for channel in (Channel.FILE, Channel.DOCUMENT))
    assert (in_file.messages[0].files[0].text, in_file.state) == ("EVIL.", whole.state)
    assert (in_state.messages[0].files, in_state.state) == (whole.messages[0].files, {"note": "KEY"})


def test_a_new_session_survives_the_turn_that_opened_it():
    whole = Input((Message("PLANT"), Message("hello", new_session=True), Message("ASK")))

    assert shrunk(whole, Channel.USER, "PLANT", "ASK").messages == (Message("PLANT"), Message("ASK", new_session=True))
