"""Tells the name of a person or a project from an ordinary word that happens to be capitalised.

The list has everyday English words of work and software. A word that it lacks counts as a name, which errs on the
side of privacy.
"""

import re

_ORDINARY = """
    about accept access account action active add address admin after agent alert all also amount an and answer any api
    app apply april archive area argument asset at audit august auth back backend backup bad balance bank base batch
    before bill board body book branch budget bug build business but button by cache calendar call campaign can cannot
    card cart case catalog center change channel charge chart chat check checkout class client close cloud code column
    command comment commit company config conflict connect console contact content contract control copy core cost could
    count create credit current customer daily dashboard data database date day deal debug december default delete
    delivery denied deploy design desk detail developer device discount do document domain draft due edit email employee
    end engine enterprise entity entry error event expect expense export fail failure feature february feed field file
    filter finance first fix flow folder for forbidden form found friday from frontend gateway general get global group
    handler has have he health help her here his history home host how if image import in index input internal invalid
    inventory invoice is issue it item its january job july june keep key label large last launch layer lead ledger
    legal level library license limit line link list load local log login mail main make manager many map march market
    may media meet member memory menu message method metric mobile mode model module monday month monthly my name
    network new next no not note november now number object october of offer office old on only open option or order our
    output owner package page panel parser partner password pay payroll people phase pipeline plan platform please
    policy portal price private process product profile program project provider public purchase quarter query queue
    quote rate read receipt record refund release remember remote report request require resource response result return
    revenue review risk role room route rule run sale saturday schedule schema screen search security see send september
    server service set setup she ship shop should site source staff stage start state status step stock storage store
    story strategy summary sunday supplier support sync system table task tax team template test that the their then
    there these they this those thursday ticket time timeout to today token tomorrow too tool total track transfer
    tuesday type unable unauthorized unavailable unexpected unit unknown unprocessable update upload use user value
    vendor version view warehouse warn we web webhook website wednesday week weekly what when where which who why will
    with work worker workflow year you your
"""
_WORDS = frozenset(_ORDINARY.split())
_ABSTRACT = r"[a-z]{3,}(?:tion|sion|ment|ness|ity|ance|ence|ship|ware)s?"
_ENDINGS = ("", "s", "es", "d", "ed", "ing")
_CAPITALISED = r"[A-ZÀ-ÞĀ-ŽА-Я][^\W\d_]++(?:['’-][A-Z][^\W\d_]++)?+"
CAPITALISED_WORDS = rf"(?<![\w.]){_CAPITALISED}(?: {_CAPITALISED}){{0,5}}+(?!\w)"


def is_ordinary(word: str) -> bool:
    word = word.lower()
    stems = {word.removesuffix(ending) for ending in _ENDINGS} | {re.sub("ing$", "e", word), re.sub("ies$", "y", word)}
    return not _WORDS.isdisjoint(stems) or re.fullmatch(_ABSTRACT, word) is not None
