"""Which corner of Folk's (1968, 1980) triangle a user's word for a class belongs to.

Q is all quartz, with metaquartzite. F is feldspar, with fragments of granite and gneiss. L, which Folk calls
R, is all other rock fragments, with chert.
"""

import re
import unicodedata

POLES = Q, F, L = "Q", "F", "L"
OTHER_GRAINS, FILLING, UNKNOWN = "other grains", "filling", "unknown"

_ALTERNATIVES = re.compile(r"[/+&]|\b(?:or|and)\b")
_ASIDES = re.compile(
    r"\b(?:with(?:out)?\b|w/).*|\b(?:not|non|no)[\s_-]+\w+|\w+[\s_-](?:rich|poor|bearing|coated)\b"
)
_LETTERS = {"q": Q, "f": F, "k": F, "p": F, "l": L, "r": L}

# Where it belongs, parts of words, and whole words. The first rule that fits decides.
_RULES = (
    (
        FILLING,
        "(?<!pla)[cz][ei]ment(?!ed)|overgrowth|authigenic|syntaxial|matrix|porosity|epoxy",
        "og cem void pore",
    ),
    (F, "granite|granitoid|granodiorite|gneiss", ""),
    (F, "(plutonic|granitic)(rock|lithic|frag|clast)|lithic(fragments?)?(plutonic|granitic)", "prf"),
    (Q, "quartzite", ""),
    (
        L,
        "rockfrag|lithicfrag|lithoclast|chert|flint|jasper|(micro|crypto)crystallinequartz|shale|slate|schist"
        "|phyllite|basalt|andesite|rhyolite|dacite|tuff|pumice|(lime|dolo|sand|silt|mud|clay)stone|argillite"
        "|arenite|wacke|gabbro|diorite|dolerite|marble|serpentinite|(clay|mud)clast",
        "lithic lith lit litico lithique rf vrf mrf srf crf lf lv lm ls lt lc ch lvf lvl lvm lmf lsc",
    ),
    (Q, "quart?z(?!ofeld)|cuarzo", "qm qp qt qz qtz qmu qmnu qu"),
    (
        F,
        "felde?spa(?!thoid|thic)|felspar|kspar|plagio|microcline|orthoclase|sanidine|perthite|albite"
        "|oligoclase|andesine|labradorite|bytownite|anorthite",
        "fsp fs fd fld feld kf kfs kfsp ksp afs pl plg plag",
    ),
    (L, "volcanic|metamorphic|sedimentary|igneous|lithic", ""),
    (
        OTHER_GRAINS,
        "mica|muscovite|biotite|chlorite|glauconite|opaque|heavy|accessor|zircon|tourmaline|rutile|garnet"
        "|apatite|epidote|amphibole|hornblende|pyroxene|olivine|oxide|magnetite|h[ae]+matite|pyrite|organic"
        "|bioclast|fossil|shell|skeletal|foram|ooid|oolit|peloid|pellet|intraclast|carbonate|calcite|dolomite",
        "bt ms",
    ),
    (FILLING, "clay|kaolin|illite|smectite|bitumen|hydrocarbon", ""),
)


def pole_of(name: str) -> str:
    """One of `POLES`; `OTHER_GRAINS` or `FILLING` for what is known to be at none; or `UNKNOWN`."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    plain = _ASIDES.sub("", "".join(letter for letter in letters if not unicodedata.combining(letter)))
    if (whole := _by_rule(plain)) == FILLING:
        return whole
    found = {_by_rule(alternative) for alternative in _ALTERNATIVES.split(plain)}
    return found.pop() if len(found) == 1 else UNKNOWN


def _by_rule(name: str) -> str:
    words = re.findall(r"[^\W\d_]+", name)
    joined, singulars = "".join(words), {*words, *(word.removesuffix("s") for word in words if word[2:])}
    fitting = [
        pole for pole, part, whole in _RULES if re.search(part, joined) or singulars & {*whole.split()}
    ]
    pole = _LETTERS.get(joined) or next(iter(fitting), UNKNOWN)
    is_mixed = fitting[:2] == [Q, F] or (pole in POLES and "after" in singulars)
    return UNKNOWN if is_mixed else pole
