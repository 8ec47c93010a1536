import pytest
from hypothesis import given
from hypothesis import strategies as st

from dryline.formats.folder import read_folder
from dryline.formats.yaml_text import parse_yaml, to_yaml
from tests.support.teams import write_team

TEAM = """\
id: acme
dispatcher: {url: "https://api.example.com/tools"}
configs:
  live: {platform: prompt, model: gpt-5.2, prompt: Hi}
tools:
  find: {kind: read}
  book:
    parameters: {type: object, properties: {zip: {type: string}}}
"""
CALLER = "caller:\n  script: [Hello]\n"


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (CALLER + "  checks:\n    - never: book\n", "a.yaml:3: caller.checks: unknown key"),
        (CALLER + "chekcs:\n  - never: book\n", "a.yaml:3: chekcs: unknown key. Did you mean 'checks'?"),
        (CALLER + "checks:\n  - never: book\n  - suceeded: book\n", "a.yaml:5: checks[1].suceeded: unknown key. Did"),
        (CALLER, "a.yaml:1: this case asserts nothing"),
        (CALLER + "checks:\n  - never: book\n    says: hi\n", "a.yaml:5: checks[0].says: 'never' and 'says' are two"),
        (
            CALLER + "checks:\n  - never: bok\n",
            "a.yaml:4: checks[0].never: acme has no tool 'bok'. Did you mean 'book'",
        ),
        (
            CALLER + "rubric: [Polite]\nmocks:\n  - {tool: pay, result: 1}\n",
            "a.yaml:5: mocks[0].tool: acme has no tool",
        ),
        (CALLER + "rubric: [a]\nrubric: [b]\n", "a.yaml:4: 'rubric' appears twice"),
        (CALLER + "rubric:\n  - Says this: that\n", "a.yaml:4: rubric[0]: expected text; if it holds ': '"),
        (CALLER + "rubric:\n\t- Polite\n", "a.yaml:4: not valid YAML"),
        (CALLER + "checks:\n  - {state: book, expect: a}\n", "a 'state' check may only call a read"),
        (CALLER + "checks:\n  - {state: find, expect: 'a[['}\n", "a.yaml:4: checks[0].expect: not a JMESPath"),
        (CALLER + "checks:\n  - says: {regex: '('}\n", "a.yaml:4: checks[0].says.regex: not a regular expression"),
        (CALLER + "rubric: [a]\ncontext: {as_of: 04/07/2027}\n", "context.as_of: write '04/07/2027' as year-month-day"),
        (CALLER + "rubric: [a]\ncontext: {calling_from: 555}\n", "'555' is not a phone number in region US"),
        (CALLER + "checks:\n  - executed: book\n", "a.yaml:4: checks[0]: this can never pass: book is a write with no"),
        (CALLER + "checks:\n  - {never: book, args: {zp: 85003}}\n", "can never fail: book has no argument 'zp'"),
        ("a: " + "[" * 70 + "]" * 70, "a.yaml:1: nested more than 64 levels"),
        ("a: " + "{" * 500_000, "a.yaml:1: "),
        ("a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "expands to more"),
        ("#" * (4 * 2**20 + 1), "larger than the limit of 4 MB"),
        ("", "a.yaml:1: expected a case"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_in_a_case_is_named_with_its_place(dryline, tmp_path, case, message):
    ran = dryline("check", write_team(tmp_path / "team", TEAM, {"a": case}))

    assert ran.code == 2
    assert message in ran.err


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("timezone: America/Pheonix", "team.yaml:9: timezone: unknown time zone 'America/Pheonix'. Did you mean"),
        ("  pay: {kind: reed}", "team.yaml:9: tools.pay.kind: this should be 'read', 'write'"),
        ("  pay: {sandbox_url: 'http://API.example.com:80/tools/book/'}", "this is a production address"),
        ("  t: {kind: transfer, resolve: {tool: book, path: a}}", "book must be listed with 'kind: read'"),
        ("default_config: lvie", "no config 'lvie'. Did you mean 'live'?"),
        ("default_mocks: [{tool: pay, result: 1}]", "team.yaml:9: default_mocks[0].tool: acme has no tool 'pay'"),
        ("extends: team.yaml", "extend each other in a circle"),
        ("extends: field-servce", "Did you mean 'field-service'?"),
        ("suites: {smoke: {tags: [nope]}}", "team.yaml:9: suites.smoke: acme has no case tagged 'nope'"),
    ],
)
def test_a_mistake_in_the_team_is_named_with_its_place(dryline, tmp_path, addition, message):
    ran = dryline("check", write_team(tmp_path / "team", TEAM + addition))

    assert ran.code == 2
    assert message in ran.err


def test_values_stay_as_typed(tmp_path):
    facts = "  facts: {zip: 02134, phone: +16025550100, owner: yes, at: 14:30, fee: 89.50, unit: 7}\n"
    mock = "mocks: [{tool: find, result: [02134, +1602, yes, 14:30, 2027-07-04, 89.50, 7, true, null]}]\n"
    case = read_folder(write_team(tmp_path, TEAM, {"a": CALLER + facts + mock + "rubric: Polite"})).cases["a"]

    assert list(case.caller.facts.values()) == ["02134", "+16025550100", "yes", "14:30", "89.50", "7"]
    assert case.mocks[0].result == ["02134", "+1602", "yes", "14:30", "2027-07-04", 89.5, 7, True, None]


def test_a_team_extends_its_company(tmp_path):
    company = TEAM + "default_mocks: [{tool: book, result: global}]\nextends: field-service\n"
    write_team(tmp_path, company, {"shared": CALLER + "rubric: Theirs", "replaced": CALLER + "rubric: Theirs"})
    own = "extends: ../team.yaml\ntools: {find: {volatile: [key]}}\ndefault_mocks: [{tool: book, result: own}]\n"
    folder = read_folder(write_team(tmp_path / "north", own, {"replaced": CALLER + "rubric: Ours"}))

    team = folder.team
    assert team.id == "north"
    assert (team.tools["find"].kind, team.tools["find"].volatile) == ("read", ["key"])
    assert team.tools["checkZipCode"].always_live
    assert [mock.result for mock in team.default_mocks + team.global_mocks] == ["own", "global"]
    assert {name: case.rubric for name, case in folder.cases.items()} == {"shared": ["Theirs"], "replaced": ["Ours"]}


def test_a_mistake_in_an_extended_file_names_that_file(dryline, tmp_path):
    (tmp_path / "company.yaml").write_text("region: US\ndispatcher: {ulr: 'https://example.com'}\n")

    ran = dryline("check", write_team(tmp_path / "north", "extends: ../company.yaml\n"))

    assert "company.yaml:2: dispatcher.ulr: unknown key. Did you mean 'url'?" in ran.err


_SCALARS = st.none() | st.booleans() | st.integers(-(10**30), 10**30) | st.floats(allow_nan=False, allow_infinity=False)
_TEXT = st.text() | st.sampled_from(["02134", "1.50", "True", "null", "~", "", "a\n b \n", "yes"])


@given(st.recursive(_SCALARS | _TEXT, lambda inner: st.lists(inner) | st.dictionaries(_TEXT, inner), max_leaves=10))
def test_what_is_written_as_yaml_reads_back_the_same(data):
    assert parse_yaml(to_yaml({"data": data}), "file").data == {"data": data}


def test_a_prompt_that_a_comma_cuts_short_is_refused_and_a_known_key_may_be_empty(dryline, tmp_path):
    def check(live):
        (tmp_path / "team.yaml").write_text(TEAM.replace("prompt: Hi", live))
        return dryline("check", tmp_path)

    cut = check("prompt: Ask first, then book")

    assert (cut.code, "team.yaml:4: configs.live.then book: unknown key" in cut.err) == (2, True)
    assert "unknown key" not in check("prompt: Hi, first_message: , url: ").err
