"""Words that hint at a route. They beat a weak model's guess, and a capable model does better without."""

import re

from .wording import wish

_KEEPS_BEHAVIOUR = re.compile(
    r"""\b(
        without\ (chang|alter|affect)\w*\ (what|how|any|the\ (behavio|output|logic|result)|its|behavio)
      | (same|identical|keep\w*(\ the|\ its)?|preserv\w+(\ the|\ its)?)\ (behavio|output|results|values
      |logic|semantics)
      | no\ (behavio\w+|functional|logic)\ change | behaviou?r\ (\w+\ ){0,2}(same|unchanged|identical)
      | (behave|work)s?\ (exactly\ )?the\ same
    )""",
    re.VERBOSE,
)
_STRUCTURE = re.compile(
    r"""\b(
        refactor | restructur | reorgani[sz] | renam | simplif | tidy | clean(ed)?[\ -]?up | dedup
      | duplicat\w+\ (\w+\ ){0,3}code
      | copy[\ -]?past | boilerplate | consolidat | untangl | decoupl | readab | idiomatic
      | nest(ing|ed\ if) | dead\ code
      | magic\ (number|string|value) | too\ (long|big|large|complex|complicated|many) | spaghetti | mess\b
      | god\ (class|object)
      | (break|split|pull|factor|hoist|lift|merge|collapse|fold)\b.{0,80}\b(out|up|into)\b
      | (own|sep[ae]rate|smaller|shared|common|one|single)\ (module|file|function|helper|class|package
      |method|base)
    )""",
    re.VERBOSE,
)
_UNDERSTANDING = re.compile(
    r"""\b(
        explain | explanation | walk\ me | talk\ me | understand | overview | summar(y|i[sz]e)\ of
      | pros\ and\ cons
      | trade-?offs? | difference\ between | curious | wondering\ (what|how|why|where|whether)
      | (want|like|need)\ to\ know
      | (tell|show|remind)\ me | point\ me | do(n't|\ not)\ (change|touch|edit)\ anything
      | no\ (changes|edits)
      | your\ (opinion|thoughts|take)
    )\b | ^(find|list|trace|compare|count|audit|look\ over|check\ (if|whether))\b""",
    re.VERBOSE,
)
_FAULT = re.compile(
    r"""\b(
        bug | broke | crash | fail(s|ed|ing|ure)?\b | panic | segfault | npe\b | deadlock | leak
      | hang(s|ing)?\b | freez
      | flaky | regress | wrong | incorrect | garbled | throw(s|ing) | rais(es|ing) | tim(es|ing)\ out
      | blows\ up | dies\b
      | stopped\ | no\ longer | any\ ?more | off[\ -]by | twice | passing\ again | sort\ it\ out
      | make\ it\ stop
      | (does|do|is|are|wo|ca)n'?t\ (\w+\ )?(work|load|start|compile|build|run|save|show|render|reach
      |connect|updat|open)
      | not\ working
    ) | \w(error|exception)\b | \berror(\[|:|\ ts\d)""",
    re.VERBOSE,
)
_WANTED = re.compile(
    r"""\b(should|needs?|want|i'?d\ (like|love)|would\ be\ (nice|great|good)|asking\ for|please|let\ (users
      |me|people))\b
    | ^(put|use|support|allow|enable|disable|expose|give|show|print|log|return|send|wire|hook|switch|turn
      |upgrade
       |generate|build|include|drop|increase|raise|lower|limit|cache|store|sort|translate|new|how\ about
      |what\ about)\b""",
    re.VERBOSE,
)
_STATEMENT = re.compile(
    r"\b(is|are|was|gets?|shows?|returns?|gives?|prints?|comes?|keeps?|never|always|when(ever)?"
    r"|after|since|but)\b"
)


def keeps_behaviour(request: str) -> bool:
    return bool(_KEEPS_BEHAVIOUR.search(wish(request)))


def likely_route(request: str) -> tuple[str, str] | None:
    """The route and the reason for it. The first cue that fits wins."""
    text = wish(request)
    if _UNDERSTANDING.search(text) and not re.search(r"\b(fix|sort it out)\b", text):
        return "analysis", "it asks to be told something"
    if _KEEPS_BEHAVIOUR.search(text):
        return "refactoring", "it asks to keep the behaviour"
    if _FAULT.search(text):
        return "debugging", "it reports a fault"
    if _STRUCTURE.search(text):
        return "refactoring", "it is about the code's structure"
    is_asked = bool(re.match(r"\W*(can|could|would|will) you\b", request.lower()))
    if _WANTED.search(text) or is_asked:
        return "editing", "it asks for a change"
    if text.endswith("?"):
        return "analysis", "it is a question"
    return ("debugging", "it reports what the code does") if _STATEMENT.search(text) else None
