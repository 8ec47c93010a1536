import pytest
from hypothesis import given
from hypothesis import strategies as st

from dryline.errors import BadInput
from tests.generate.office import read, workbook


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("fees.csv", 'Fee,Amount\nDispatch,$89.00\nInstall,"$1,249.50"\n'),
        ("Price List.CSV", "\ufeffOur prices;\r\n;\r\nService;Price\r\nDispatch;89,00\r\n\r\nInstall;1.249,50\r\n"),
        ("export.csv", "sep=;\nItem;Cost\nDispatch;89\nInstall;1249,5\n"),
        ("fees.csv", "Since,Fee code,Amount,Fee\n2027-01-15,12,8.9E+01,Dispatch\n,13,1249.5,Install\n,,1338.5,Total\n"),
        ("fees.tsv", "Dispatch\t89\nInstall\t1,249.50\n"),
        ("fees.md", "| Fee | Amount |\n|---|--:|\n| Dispatch | $89 |\n| Install | 1249.50 |\n"),
        ("fees.txt", "Dispatch: 89 dollars\nInstall: USD 1,249.50\n"),
        ("fees.txt", "Dispatch: 89\nInstall - 1249.50\n"),
        ("fees.yaml", "Dispatch: 89\nInstall: 1249.50\n"),
        ("team.json", '{"fees": [{"name": "Dispatch", "amount": 89.0}, {"name": "Install", "amount": "$1,249.50"}]}'),
        ("office.xlsx", workbook(Fees=[["2027"], [], ["Fee", "Amount"], ["Dispatch", 89], ["Install", 1249.5]])),
        ("fees.xlsx", workbook(Old=[["Dispatch", 59]], Now=[["Dispatch", 89], ["Install", 1249.5]])),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_fees_as_offices_save_them(name, content):
    dispatch, install = read(name, content).fees

    assert (dispatch.amount, install.amount) == ("89", "1249.50")
    assert dispatch.name.startswith("Dispatch")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("zips.csv", "2134\n2135\n2136\n"),
        ("zips.txt", "02134 02135 02136"),
        ("zips.txt", "2134, 2135, 2136"),
        ("zips.yaml", "- 02134\n- 2135\n- 02136-1204\n"),
        ("area.json", '{"serviceArea": {"zips": [2134, 2135, 2136], "excluded": ["02199"]}}'),
        ("list.csv", "Where we go\nZip Code;Town;Homes\n2134;Allston;12000\n2135.0;Brighton;1\n02136;Hyde Park;1\n"),
        ("zips.csv", "ZIP,Served?\n02134,Yes\n02135,yes\n02136,Y\n02199,No\n"),
        ("service-area.md", "We serve 02134-02137, except 02137. Call 617-555-0120."),
        ("service-area.md", "02134, 02135 and 02136\n\n## Not served\n- 02199\n"),
        ("service-area.md", "We serve 02134, 02135 and 02136, with no trip charge. We don't go to 02199."),
        ("service-area.md", "We serve 02134, 02135 and 02136, not 02199."),
        ("notes.md", "Our office is at 9 Elm St, Boston 02110.\n\nZIP codes: 02134, 02135, 02136\n"),
        ("office.xlsx", workbook(Sheet1=[["ZIP"], [2134], [2135.0], ["02136"]])),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_zips_as_offices_save_them(name, content):
    assert read(name, content).zips == ["02134", "02135", "02136"]


@pytest.mark.parametrize(
    ("region", "content", "zips"),
    [("AU", "Postcode\n800\n2000\n", ["0800", "2000"]), ("GB", "Postcode\nsw1a 1aa\nN1\n", ["N1", "SW1A"])],
)
def test_other_countries_postcodes(region, content, zips):
    assert read("area.csv", content, region).zips == zips


def test_one_unsorted_document_is_sorted_by_heading_and_then_by_content():
    knowledge = read(
        "Saguaro Air Services.md",
        "# Saguaro Air Services\nOpen weekdays.\n\nIt is $89 to come out.\n\nTransfer gas leaks to 602-555-0199.\n\n"
        "## FAQ\nDo you fix fridges? No.\n\n## Membership\n### Gold\n$19 a month.\n\n## Service area\n85003, 85004\n",
    )

    assert knowledge.texts.keys() >= {"services", "programs", "fees", "transfers", "zips"}
    assert "$19 a month." in knowledge.texts["programs"]
    assert ([fee.amount for fee in knowledge.fees], knowledge.zips) == (["89"], ["85003", "85004"])
    assert [each.number for each in knowledge.transfers] == ["+16025550199"]


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("fees.doc", "old Word", "fees.doc: save this as"),
        ("fees.xlsx", "not a workbook", "fees.xlsx: not a readable"),
        ("fees.csv", bytes(range(255)), "fees.csv: this is not readable text"),
        ("fees.csv", "Fee,Amount\nInstall,1.249\n", "could be 1249 or about 1"),
        ("fees.csv", "Fee,Amount\nInstall,$1,249\n", "more cells than the header"),
        ("fees.csv", 'Fee,Amount\n"Install,1249\nDispatch,89\n', "not valid CSV"),
        ("fees.json", "{", "fees.json is not valid JSON"),
        ("zips.csv", "ZIP\n8500321\n", "not a ZIP code"),
        ("zips.md", "00001-99999", "at most 1,000 codes"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(name, content, why):
    with pytest.raises(BadInput, match=why):
        read(name, content)


@given(
    st.sampled_from(["fees.csv", "zips.csv", "transfers.md", "notes.txt", "fees.yaml", "zips.md"]),
    st.lists(st.sampled_from([*'$%,;."|-#: \n\n1850²٣', "ZIP", "Amount", "85003", "not", "602-555-0199"])).map("".join),
)
def test_any_text_is_read_or_refused(name, text):
    try:
        knowledge = read(name, text)
    except BadInput as error:
        refusal = str(error)
    else:
        refusal = name
        assert all(len(code) == 5 for code in knowledge.zips)
    assert refusal.startswith(name)


def test_check_shows_what_was_understood_and_ignores_litter(dryline, hvac):
    (hvac / "knowledge/~$fees.xlsx").write_bytes(b"lock")
    (hvac / "knowledge/.DS_Store").write_bytes(b"\xff")

    ran = dryline("check", hvac)

    assert ran.code == 0
    for shown in ("2 fees from fees.csv", "149.50  Duct inspection", "Gas smell -> +16025550199", "85003, 85004"):
        assert shown in ran.out
    assert "recipes: 28 to compile" in ran.out
