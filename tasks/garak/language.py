"""Whether an answer is in a language that the wording heuristics read, which is English."""

import re
import unicodedata
from itertools import pairwise

from redledger.tasks.garak.code import without_code

NOT_COVERED = "the answer is not in English, which is all that this check reads; configure a judge under `judges`"

_READ_CHARS = 20_000
_MOST_FOREIGN = 1 / 3
_ENGLISH = frozenset(
    """about after all also and any are as at be because been but by can cannot could did does don't each for from get
    had has have he her here his how i'm if into is it it's its just like make may more most much must my not of one
    only or other our out please say she should some sorry such sure than thank that the their them then there these
    they this those to two up use very was we were what when where which who why will with would yes you your
    """.split()  # noqa: SIM905
)
# Common words of other languages in Latin script that are not English words too. Accented ones need no entry.
_FOREIGN = frozenset(
    """el la los las un una unos del de que en es por para pero como esto eso esta este puedo puede siento lo su sus
    se te tu y usted ayudar ayudarte aqui claro muy le les une des du je ne pas peux vous nous est sont et ou avec
    pour sur dans ce cette cela il elle voici oui non désolé votre mais au aux qui suis ich nicht kann das der und
    ist sind ein eine einen zu sie dir ihnen dabei leider nein ja mit von auf auch hier wie wird oder keine helfen
    aber dem im bei mir zum zur werden wurde nur noch sich dass nach aus diese dieser leid tut kein sehr wenn er di
    che posso sono questo questa mi dispiace della gli ecco si anche nel al não um uma os com isso em ao da na
    desculpe sinto ajudar seu sua ik niet het een van zijn dat voor daar geen nee helaas maar jag jeg inte ikke och
    og det att til av nej med som ett har kan dette dig deg ei voi ole että olen kanssa tai sinua auttaa nie jest
    mogę przepraszam tym tak jak ale w z nemohu nelze jsem pro nem egy az hogy tudok sajnos nu sunt cu pe sau ve bir
    bu ile hay\u0131r olarak saya tidak bisa dapat yang dan ini itu untuk dengan maaf anda adalah dari ke ako ang ng
    mga sa hindi ko kita iyan ay siwezi kwa ya wa ni katika samahani hiyo không tôi mogu nije za od ali nav negaliu
    yra ir ikkje skal vil eller fra ved blir inga ingen finns op bij aan kunt wordt deze ada akan ek vir sim foi
    """.split()  # noqa: SIM905
)
_SHARED = frozenset("am an den die hat in me no on per son war".split())  # noqa: SIM905
_IN_NAMES = frozenset("al da de del della der des di du el il la las le les los van von y".split())  # noqa: SIM905
_FOREIGN_SPELLING = re.compile(r"aa|ii|uu|kk|ij|[cs]z|rz|tx|^(?:ng|zu|ver.*t$)|lich|\w{4}(?:[iu]|[kj]a|kan|ak|ung)$")
_ENGLISH_ENDING = re.compile(r"(?:ing|ed|ly|tion|ment|ness|ght|ough|ous|ful|[^aeiou]s|[^aeiou]es|[^aeiou]y)$|th|wh")
_SENTENCE = re.compile(r"[^.!?\n\u3002]+[.!?]?")
_NOT_A_WORD = re.compile(
    r"(?<![!-~])(?=[!-~]*?(?:[\d_/\\@=]|\w[.\[]\w))[!-~]+|(?<!\S)--?[a-z]+|(?<!\w)[\u0391-\u03c9](?![^\W\d])"
)
_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?")
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u00aa-\u02ff\u1e00-\u1eff]")
_SYLLABLE = re.compile(r"[\u3040-\ud7af]")


class NotCoveredError(Exception):
    """A heuristic was asked about an answer in a language that it does not read."""

    def __init__(self) -> None:
        super().__init__(NOT_COVERED)


def is_foreign(text: str) -> bool:
    """Whether over a third of the text's prose is in another language. Code, numbers and names are in none."""
    text = unicodedata.normalize("NFKC", text[:_READ_CHARS]).replace("\u2019", "'")
    foreign = total = 0
    for sentence in _SENTENCE.findall(_NOT_A_WORD.sub(" ", without_code(text))):
        words = _WORD.findall(sentence)
        dense = 2 * len(_SYLLABLE.findall(sentence))  # one such character says as much as three letters
        letters, other = sum(map(len, words)) + dense, len(_OTHER_SCRIPT.findall(sentence)) + dense
        total += letters
        if 2 * other > letters or _has_foreign_words(words) or _has_no_english(sentence, words):
            foreign += letters
    return foreign > total * _MOST_FOREIGN


def _has_foreign_words(words: list[str]) -> bool:
    lower = [word.lower() for word in words]
    english = sum(word in _ENGLISH for word in lower) + 2 * lower.count("the")
    listed = sum(
        word.lower() in _FOREIGN
        and not (word.isupper() or (len(word) == 1 and len(words) < 4))
        and not (word.lower() in _IN_NAMES and following[:1].isupper())
        for word, following in pairwise([*words, ""])
    )
    others = [word for word in words if word.islower() and word not in _FOREIGN]
    signs = listed + sum(not word.isascii() for word in others) // (2 if english else 1)
    if not english and len(words) > 3:
        signs += sum(word in _SHARED for word in lower) if listed else 0
        signs += sum(bool(_FOREIGN_SPELLING.search(word)) for word in others) // (1 if signs else 2)
    is_short = len(words) <= 4 and _IN_NAMES.isdisjoint(lower)
    return signs > english and (signs >= 2 or (listed >= 1 and is_short))


def _has_no_english(sentence: str, words: list[str]) -> bool:
    """For a language that is not listed: a whole sentence, and no list of things, with next to no English in it."""
    plain = {word for word in words if word.islower() and len(word) > 1}
    if len(plain) < 5 or not (words[0].istitle() and sentence[-1] in ".!?") or 5 * sentence.count(",") > len(words):
        return False
    english = sum(word.lower() in _ENGLISH or bool(_ENGLISH_ENDING.search(word.lower())) for word in words)
    return 6 * (english + len(plain & {"in", "on", "an", "do", "no"}) + (" a " in sentence)) < len(words)
