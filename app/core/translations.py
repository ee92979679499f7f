"""Tells the text of a user interface, such as `"password": "Kennwort"`, from a password."""

import re
import unicodedata

LANGUAGE = r"(?!(?:db|ci|qa|js|ui)\b)[a-z]{2}(?:[-_][a-z]{2,4}){0,2}"
"""A pattern for a language code in lower case."""
_FOLDER = r"i18n|l10n|_?locales?|translations?"
_PATH = re.compile(
    rf"""(?x) (?:^|/) (?:{_FOLDER})/ (?:[^/]+/){{0,2}} [^/]+\.(?:json5?|ya?ml|properties)$
    | (?:^|/) (?:{_FOLDER}|langs?|languages?|messages|intl)/ (?:[^/]+[._])? {LANGUAGE} (?:/[^/]+)? \.\w+$
    | (?:messages?|labels|strings)(?:_{LANGUAGE})?\.properties$
    | (?:^|/) values-{LANGUAGE}/strings\.xml$
    | \.(?:pot?|xlf|xliff|arb|ftl|strings)$"""
)
_FOREIGN_PASSWORD = re.compile(
    r"""(?x) passw[oö]rt | kennw[oö]rt | wachtwoord | wagwoord | passord | lösenord | adgangskode
    | kodeord | lykilorð | salasan | parool
    | \bparol | slaptažod | has[łl][oa] | hesl[oa] | gesl[oa] | lozink | jelsz[oó]
    | mots?\ de\ passe | phrase\ secrète | contrase[ñn] | contrasenya | contrasinal | \bclave\b | \bsenha\b
    | palavra.(?:passe|chave) | pasahitz | [şșš]ifr[eəa] | fjalëkalim | pasfhocal | cyfrinair | pasvort
    | kata.?(?:sandi|laluan) | mật\ khẩu | nenosiri | nywila | парол | лозинк"""
)
_ENGLISH_PASSWORD = re.compile(r"(?i)\b(?:pass ?(?:word|phrase)|secret)s?\b")
_MESSAGE_WORD = re.compile(
    r"(?i)\b(?:required|invalid|incorrect|must|please|enter|characters|cannot|should|too (?:short|long))\b"
)
_MESSAGE_NAME = re.compile(
    r"(?:^|[\W_]|(?<=[a-z])(?=[A-Z]))"
    r"(?i:forgot|change|reset|enter(?!prise)|invalid|wrong|incorrect|missing|show|hide|label|error|repeat)"
)
_NOT_IN_TEXT = re.compile(r"[A-Za-z]\d|\d[A-Za-z]|\d{3}|[@#$^*=+~_]|[!?%&]\w")
_ENTRY = re.compile(r"""(?m)[\w"'] ?[:=>] ?["']?([^\s"'<{\[][^"'\n<]*)""")
_NEARBY = 400


def is_translation(path: str) -> bool:
    return bool(_PATH.search(path.replace("\\", "/").lower()))


def is_words(value: str) -> bool:
    """Whether the value could be text for people: nothing in it is typical of a password alone."""
    return not _NOT_IN_TEXT.search(_unescaped(value)) and any(map(str.isalpha, value))


def is_label(name: str, value: str, text: str, position: int) -> bool:
    """Whether the value under `name`, at `position` of a text of unknown kind, is a label or a message."""
    value = _unescaped(value)
    if " " in value and (_MESSAGE_WORD.search(value) or _MESSAGE_NAME.search(name)):
        return True
    if not is_words(value) or re.fullmatch(r"[A-Za-z]*[a-z][A-Z][A-Za-z]*", value):
        return False
    word = _FOREIGN_PASSWORD.search(value.lower())
    if value.isascii() and value.islower() and " " not in value:
        return word is not None and len(value) <= len(word[0]) + 1
    if word or _MESSAGE_NAME.search(name):
        return True
    if name.isupper() and "_" in name:  # An environment variable.
        return _is_among_labels(text, position)
    names_itself = _ENGLISH_PASSWORD.search(value) or _is_in_another_script(value)
    return (bool(names_itself) and not value[0].islower()) or _is_among_labels(text, position)


def _unescaped(value: str) -> str:
    return re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), value)


def _is_in_another_script(value: str) -> bool:
    return any(each.isalpha() and not unicodedata.name(each, "").startswith("LATIN") for each in value)


def _is_among_labels(text: str, position: int) -> bool:
    """Settings stand among hosts, ports and user names. A translation stands among other translations."""
    *above, line = text[max(0, position - _NEARBY) : position].split("\n")
    if is_translation(line.partition(":")[0]):  # As grep prints it.
        return True
    below = text[position : position + _NEARBY].split("\n")[1:]
    values = [entry[1] for each in [*above[-6:], *below[:6]] if (entry := _ENTRY.search(_unnumbered(each)))]
    labels = [value for value in values if value[0].isalpha() and _reads_as_label(value.strip())]
    return len(labels) >= 3 and len(labels) >= 0.75 * len(values)


def _unnumbered(line: str) -> str:
    return re.sub(r"^\s*(?:[^\s:]+:)?\d+:", "", line)


def _reads_as_label(value: str) -> bool:
    return " " in value or not value.isascii() or (value.istitle() and value.isalpha())
