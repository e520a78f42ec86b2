"""A guess at which part of a reference is its title. No title is better than a wrong one."""

import re

BIBLIOGRAPHIC = re.compile(r"et al\b|\d{4}[^;]{0,8};\s?\d|\(\d{4}\)\.")
"""Signs of a bibliographic reference: "et al", "2018;379", "(2018)."."""
_FAMILY_NAME = r"(?!Vitamin|Hepatitis)(?:[a-z]{2,3} ){0,2}[^\W\d_a-z][\w'’-]{1,30}+"
OPENS_WITH_AUTHORS = re.compile(
    rf"[*_]{{0,2}}{_FAMILY_NAME}(?:, [A-Z]\."
    rf"| [A-Z]{{1,3}}(?:\. |\.$|,? et al|, {_FAMILY_NAME} [A-Z]{{1,3}}\b))"
)
"""As in "Ng, A.", "de Vries P. " and "Ng AB, Li C", but not "Hepatitis B, C and D"."""

ACCESS_DATE = re.compile(
    r"[,，、] ?[^,，、.\d]{0,40}+\d\d?\D{1,16}?(?:\d\d?\D{1,2})?20\d\d"
    r"[^\s\d.]{0,8}+(?: \w{1,8}+)?[,，、]? *+(?=[\[<]?http)"
)
"""A day and a year just before an address, in any language: ", acessado em março 3, 2026, "."""

# "accessed March 3, 2026", "Retrieved 3 March 2026, from", "[cited 2026 Mar 3]", "Available at:",
# but not "oocytes retrieved from donors"
ACCESS_PHRASE = re.compile(
    r"\b(?:last )?(?:accessed|retrieved|viewed|visited|cited)(?: on)?:? "
    r"(?:[a-z]{3,9}\.? )?\d[\d/.-]{0,10}+(?:,? (?:[a-z]{3,9}\.? )?\d{1,4}+){0,2}(?:,? from)?"
    r"|\b(?-i:(?:Available|Retrieved)(?: online)? (?:at|from))\b|\bURL:"
    r"|\b(?:available|retrieved)(?: online)? (?:at|from)(?=:| *+(?:\||http|$))",
    re.IGNORECASE,
)
# Emphasis, an anchor, and APA's "(2018)".
_DECORATION = re.compile(r"[*_]|</?(?:span|a|i|b|em|strong)\b[^<>]{0,200}+>")
_YEAR_IN_BRACKETS = re.compile(r"\(\d{4}[a-z]?(?:, \w{3,9}(?: \d\d?)?)?\)")
# "Title: Aspirin for stroke Authors: Ng A"
_FIELD = re.compile(
    r"\bTitle: ?(.+?)(?=\s-? ?(?:Authors?|Journal|Year|Source|Identifier):|$)", re.M
)
# Ng A, "Testing the "watch and wait" policy," Gut. A quoted phrase runs on into its sentence.
_QUOTED = re.compile(
    r"""(?:^|(?<=[.,:)|–—-] )|(?<=\n))["“‘'《](.{15,400}?)"""
    r"""(?:(?<=[.,?!])["”’'](?!\w| (?!in\b)[a-z])|["”’'》](?=[.,]| [-–—(]|\s*+$))"""
)
_END_OF_PART = re.compile(
    r"((?<!\bvs)(?<!\b[a-z])(?<!\bSt)(?<!U\.S)\.\s(?!(?<=\b[A-Z]\.\s)[a-z]+\b)"  # not "H. pylori"
    r"|(?<=[?!])\s(?=\S+ ?\S*\.|[A-Z][\w ]{0,60}, \d)"  # "Does it work? Lancet. 2018"
    r"|\s[-–—|]\s|\n(?=[A-Z]))"
)
# "A. Ng, B. Li, Aspirin for stroke" and "Ng A, Li B: Aspirin for stroke"
_RUN_ON_AUTHORS = re.compile(
    r"^(?:(?:and )?(?:[A-Z]\.[ -]?){1,3}+(?:[a-z]{2,3} ){0,2}[\w'’-]++, )++(?=[A-Z]\w* [a-z])"
    r"|^(?:[\w'’-]++ [A-Z]{1,3}, ){1,50}+[\w'’-]++ [A-Z]{1,3}: "
)
# "Ng et al, Aspirin for stroke prevention in older adults", with no full stop between them.
_AFTER_ET_AL = re.compile(r"\bet al[.,:]*+ (?!\d)((?:\S++ ){5}.*)")
_BETWEEN_NAMES = re.compile(r"[,;&]| and ")
_PARTICLES = re.compile(
    r"\b(?:van|von|de[lnr]?|d[aiou]s?|l[ae]|te[nr]|[ae]l|bin|others)\b-?|\bd['’]", re.IGNORECASE
)
_INITIALS = re.compile(r"(?:[A-Z][.-]{0,2}){1,3}")
_NAME_WORD = re.compile(r"[^\W\d](?:[^\W\d]|[.'’\u0300-\u036f-])*+|\d{4}|[23][nr]d")
_WORD = re.compile(r"(?<!\S)(?=\S*?[^\W\d]{2})\S")
# "RECOVERY Collaborative Group", "American College of Cardiology"
_ORGANISATION = re.compile(
    r"\b(?:Group|Network|Investigators|Collaborat\w+|Consortium|Organi[sz]ation|Association"
    r"|Society|Committee|Force|Institutes?|College|Centers|Administration)(?: (?:of|for) .*)?$"
)
_SMALL_WORDS = {"of", "for", "and", "the", "in", "on", "&"}


def title_in(reference: str) -> str | None:
    """The part that is labelled or quoted as the title, else the first that reads like one."""
    # The end of bold text ends a part, as a full stop does.
    text = re.sub(r"(?<=\w)\*\* ", ". ", ACCESS_PHRASE.sub(". ", reference))
    text = _YEAR_IN_BRACKETS.sub(". ", _DECORATION.sub("", text))
    text = re.sub(" +", " ", text).strip()
    if field := _FIELD.search(text):
        return field[1].strip(" .")
    if (quoted := _QUOTED.search(text)) and " " in quoted[1]:
        before = text[: quoted.start()]
        earlier = _first_title(before) if "." in before else None  # then this quotes the paper
        return earlier or quoted[1].strip(" .,")
    return _first_title(text)


def _first_title(text: str) -> str | None:
    parts = _parts(_RUN_ON_AUTHORS.sub("", text))
    name_may_follow = True
    for index, (part, ends_sentence) in enumerate(parts):
        following = parts[index + 1][0] if index + 1 < len(parts) else ""
        if after_authors := _AFTER_ET_AL.search(part):
            part = after_authors[1]
        if _are_authors(part) or (name_may_follow and ends_sentence and _may_be_authors(part)):
            name_may_follow = bool(re.search(r"\b[A-Z]$", part))  # "Peter H. Van Dyke"
        elif _is_journal(part, following):
            return None  # what follows is a remark
        elif len(_WORD.findall(part)) >= 3 and not BIBLIOGRAPHIC.search(part):
            return part if part.count("(") == part.count(")") else part.strip("() ")
        else:
            name_may_follow = False
    return None


def _parts(text: str) -> list[tuple[str, bool]]:
    """Each part, and whether a full stop ends it."""
    pieces = _END_OF_PART.split(text)
    parts = [" ".join(piece.split()).strip(" .,:;-–—|<>") for piece in pieces[::2]]
    stops = [end.startswith((".", "\n")) for end in pieces[1::2]]
    ended = zip(parts, [*stops, False], strict=True)
    return [(part, stop) for part, stop in ended if re.search(r"\w", part)]


def _are_authors(part: str) -> bool:
    """By "et al", initials, or many names: "Ng A, Li B", "Green, Govind Bhagat, and Wei Tan"."""
    if re.search(r"\bet al\b", part):
        return True
    names = _names(part)
    has_initials = any(_INITIALS.fullmatch(word) for name in names for word in name)
    return has_initials or ("," in part and sum(len(name) > 1 for name in names) >= 2)


def _may_be_authors(part: str) -> bool:
    """Like "Nora Okafor and Per Lindqvist" or an organisation. It may also be a short title."""
    return bool(_names(part)) or bool(_ORGANISATION.search(part) and _is_a_name(part, 9))


def _names(part: str) -> list[list[str]]:
    """The words of each name, if the part is a list of names. A long one may hold an odd name."""
    pieces = [piece.split() for piece in _BETWEEN_NAMES.split(_PARTICLES.sub("", part))]
    names = [words for words in pieces if len(words) <= 4 and all(map(_is_in_a_name, words))]
    return names if len(names) >= 0.8 * len(pieces) else []


def _is_in_a_name(word: str) -> bool:
    return not word[0].islower() and bool(_NAME_WORD.fullmatch(word))


def _is_journal(part: str, following: str) -> bool:
    """Like "Frontiers in Pharmacology, 2021", or "N Engl J Med" before "2018;379"."""
    if issue := re.search(r", (?:vol\b|(?:[A-Z][a-z]{2} )?\d)", part):
        return _is_a_name(part[: issue.start()], 8)
    return _is_a_name(part, 7) and bool(re.match(r"\d{4}[^;]{0,8};", following))


def _is_a_name(text: str, most_words: int) -> bool:
    words = text.split()
    capitals = all(word in _SMALL_WORDS or not word[0].islower() for word in words)
    return capitals and len(words) <= most_words
