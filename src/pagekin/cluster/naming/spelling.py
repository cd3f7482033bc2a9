"""One way to write a phrase, chosen among the site's own."""

from collections import defaultdict

Spellings = defaultdict[str, float]  # the votes for each

# All are judgements.
PLURAL_SHARE = 0.06  # of the singular's votes, that show a word to be a count noun
MINORITY = 0.15  # of the commonest case's votes, that another needs to be preferred
LONGEST_ACRONYM = 3  # a longer word that the site also writes in lower case is more likely shouted


def usual(spellings: Spellings, *, coined: bool) -> str:
    """The commonest form, with the capitals of an acronym or a brand, and without those of a heading.

    `coined` says that its first word is in no dictionary, so that capitals are not shouting.
    """
    forms = _forms(spellings)
    form = min(forms, key=lambda one: (-forms[one], one))
    cases = {one: votes for one, votes in spellings.items() if one.lower() == form}
    enough = MINORITY * max(cases.values())
    frequent = [one for one in cases if cases[one] >= enough]
    if coined:
        return min(frequent, key=lambda one: (not one.split()[0].isupper(), -cases[one], one))
    return min(frequent, key=lambda one: (-_own_capitals(one), sum(map(str.isupper, one)), one))


def in_plural(name: str, spellings: Spellings) -> str:
    """An English `name` in the plural, as menus have it, if the site uses that."""
    forms, plurals = _forms(spellings), (name + "s", name + "es", name[:-1] + "ies")
    return next((one for one in plurals if forms[one.lower()] > PLURAL_SHARE * forms[name.lower()]), name)


def capitalised(name: str) -> str:
    """`name` with a capital first letter, unless it begins with an identifier such as pg_dump or iPhone."""
    first = name.replace("-", " ").split()[0]
    return name[0].upper() + name[1:] if first.isalpha() and first.islower() else name


def _forms(spellings: Spellings) -> Spellings:
    forms = Spellings(float)
    for spelling, votes in spellings.items():
        forms[spelling.lower()] += votes
    return forms


def _own_capitals(spelling: str) -> int:
    """How many of its words are acronyms, or have a capital inside."""
    words = spelling.replace("-", " ").split()
    return sum(len(one) <= LONGEST_ACRONYM if one.isupper() else one[1:] != one[1:].lower() for one in words)
