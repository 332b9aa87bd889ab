import codecs

import pytest

from sim import InputError, Rules
from sim.rules.rules import rules_from_options

CLEAN = '# Café rules\naces = "either"\nmax_turns = 2000\nmultiple_melds = true\nstock_out = "turn_over"\n'
EXPECTED = Rules(aces="either", max_turns=2000, multiple_melds=True, stock_out="turn_over")

AS_SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 LE": codecs.BOM_UTF16_LE + CLEAN.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "UTF-16 LE, no mark": CLEAN.encode("utf-16-le"),
    "UTF-16 BE, no mark": CLEAN.encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Windows code page": CLEAN.replace('"either"', "“either”").encode("cp1252"),
}
AS_TYPED = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "upper case": CLEAN.upper(),
    "dashes": CLEAN.replace("_", "-"),
    "spaces": CLEAN.replace("_", " "),
    "camel case": CLEAN.replace("max_turns", "maxTurns"),
    "quoted yes": CLEAN.replace("true", '"yes"'),
    "bare yes": CLEAN.replace("true", "Yes  # at last"),
    "one for true": CLEAN.replace("true", "1"),
    "no quotes": CLEAN.replace('"', ""),
    "colons": CLEAN.replace(" =", ":"),
    "quoted number": CLEAN.replace("2000", '"2000"'),
    "thousands": CLEAN.replace("2000", "2,000"),
    "no-break spaces": CLEAN.replace(" ", "\u00a0"),
    "a heading": "[Rules]\n" + CLEAN,
    "defaults spelt out": CLEAN + 'hand_size = "standard"\nallow_rediscard = "no"\n',
    "a preset underneath": CLEAN + 'allow_rediscard = false\npreset = "relaxed"\n',
}


def read(tmp_path, content):
    path = tmp_path / "house.toml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Rules.from_file(path)


@pytest.mark.parametrize("form", AS_SAVED | AS_TYPED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, form):
    assert read(tmp_path, (AS_SAVED | AS_TYPED)[form]) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "[card_points]\n2-9 = 5\nQs = 40",
        "[Card Points]\n2 to 9: 5\n'Q♠' = '40'",
        "[rules.card_points]\n2-9 = 5\nQS = 40",
        "card_points = { 2-9 = 5, Qs = 40 }",
        "card_points = '2-9=5, Qs=40'",
    ],
)
def test_the_ways_to_write_card_points(tmp_path, text):
    expected = Rules(card_points={"2-9": 5, "Qs": 40})
    assert (
        read(tmp_path, text) == expected == rules_from_options(None, [f"card_points={expected.card_points}"])
    )


REFUSED = {
    "a rule under card_points": ("[card_points]\nA = 15\njokers = 2", "put other rules above"),
    "half a UTF-16 letter": (CLEAN.encode("utf-16")[:-1], "not text"),
    "unknown key": (
        "ace = 'either'",
        "no rule 'ace'. Did you mean 'aces'. It takes 'low', 'either' or 'wrap'",
    ),
    "unknown key under the heading": ("[rules]\njoker = 1", "Did you mean 'jokers'"),
    "bad choice": (
        "aces = 'ether'",
        "aces must be 'low', 'either' or 'wrap', not 'ether'. Did you mean 'either'",
    ),
    "bad switch": ("multiple_melds = 'maybe'", "multiple_melds must be True or False"),
    "out of range": ("jokers = 3", "jokers must be from 0 to 2 with one deck, not 3"),
    "switch for a number": ("jokers = true", "jokers must be a whole number"),
    "ambiguous point": ("max_turns = 1.000", "not '1.000'"),
    "ambiguous comma": ("max_turns = 1,5", "not '1,5'"),
    "list": ("jokers = [1, 2]", "jokers must be"),
    "deal too large": ("hand_size = 25", "from 1 to 24"),
    "twice": ("jokers = 1\njokers = 2", "line 2.*repeats a name"),
    "twice, spelt apart": ("ace-points = 11\nACE_POINTS = 15", "ace_points is given twice"),
    "twice, across the heading": ("jokers = 1\n[rules]\njokers = 2", "jokers is given twice"),
    "another section": ("[house]\njokers = 2", r"no section 'house'.*\[rules\]"),
    "unknown preset": ("preset = 'blok'", "Did you mean 'block'"),
    "no value": ("jokers = 1\naces =", "line 2, 'aces =', is not TOML"),
    "two on a line": ("jokers = 1 aces = 'wrap'", "line 1"),
    "unclosed": ("aces = '''either", "is not TOML"),
    "JSON": ('{"jokers": 2}', "is not TOML"),
    "deep": ("jokers = " + "[" * 5000, "is not TOML"),
    "long number": ("jokers = " + "9" * 5000, "jokers must be"),
    "binary": (b"PK\x03\x04\x00\x00\xff", "not text"),
    "too large": ("jokers = 1\n" + "#" * 2**20, "over 1 MB"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_bad_file_is_refused_in_one_line_that_names_it(tmp_path, fault):
    content, message = REFUSED[fault]
    with pytest.raises(InputError, match=rf"^Rules file .*house\.toml: .*{message}") as caught:
        read(tmp_path, content)
    assert "\n" not in str(caught.value)
    assert len(str(caught.value)) < len(str(tmp_path)) + 250


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(InputError, match=r"gone\.toml: .*No such file"):
        Rules.from_file(tmp_path / "gone.toml")
    with pytest.raises(InputError, match="this is a folder"):
        Rules.from_file(tmp_path)
    with pytest.raises(InputError, match="given by its path"):
        Rules.from_file(None)


def test_command_line_pairs_apply_on_top_of_a_file_or_preset(tmp_path):
    read(tmp_path, CLEAN)
    pairs = ["Aces=WRAP", "multiple-melds = no", "jokers='2'"]
    changed = EXPECTED.replace(aces="wrap", multiple_melds=False, jokers=2)
    assert rules_from_options(str(tmp_path / "house.toml"), pairs) == changed
    assert rules_from_options("Jokers", ["joker_points=25"]) == Rules(jokers=2, joker_points=25)
    assert rules_from_options(None, []) == Rules()


@pytest.mark.parametrize(
    ("base", "pairs", "message"),
    [
        (None, ["aces"], "NAME=VALUE"),
        (None, ["aces="], "aces must be"),
        (None, ["jokers=1", "jokers=2"], "given twice"),
        ("jokers", ["preset=block"], "only one of them"),
        ("blok", [], "no preset 'blok'. Did you mean 'block'"),
        ("canasta", [], "not supported"),
        (None, ["card_points=Qs 40"], "written as in 'Qs=40 2-9=5'"),
        ("block.toml", [], "No such file"),
    ],
)
def test_bad_command_line_options(base, pairs, message):
    with pytest.raises(InputError, match=message):
        rules_from_options(base, pairs)
