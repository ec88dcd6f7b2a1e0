import pytest

from tabgauge.core.errors import InputError
from tabgauge.tables import read_table

CLEAN = "로트,온도,점도\n가나,1200.5,3.25\n다라,980,4.5\n마바,1010.25,5\n"
EXPECTED = {
    "로트": ["가나", "다라", "마바"],
    "온도": [1200.5, 980, 1010.25],
    "점도": [3.25, 4.5, 5],
}
HEADER, BODY = CLEAN.split("\n", 1)
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"').replace("1010.25", '"1,010.25"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "품질 보고서\n\n" + CLEAN,
    "padded title": "품질 보고서,,\n,,\n" + CLEAN,
    "title with commas": "Report, plant 2, March\n\n" + CLEAN.replace(",", ";"),
    "labels above": "Operator:,Kim\nRows:,3\n" + CLEAN,
    "comments": "# exported, by line 2\n" + CLEAN,
    "empty rows": CLEAN.replace("\n다", "\n\n,,\n  \n다") + "\n,,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "rows end in a delimiter": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "header ends in a delimiter": HEADER + ",\n" + BODY,
    "spaces": CLEAN.replace(",", " , "),
    "space before quotes": CLEAN.replace(",980", ', "980"'),
    "units": f"{HEADER}\n,°C,[cP]\n{BODY}",
    "no units": f"{HEADER}\n,-,-\n{BODY}",
    "a dated line above": "Line,A,2024-01-02\n" + CLEAN,
    "stray characters": CLEAN.replace("가나", "\xa0가나\0"),
    "second names": f"{HEADER}\nlot,temperature,viscosity\n{BODY}",
    "groups": f",공정,품질\n{CLEAN}",
    "total": CLEAN + "합계,3190.75,12.75\n",
    "summaries and note": CLEAN + "Total,3190.75,12.75\nAverage,1063,4.25\n\nSource: the lab\n",
    "subtotal": CLEAN.replace("마바", "소계,2180.5,7.75\n마바"),
    "repeated header": CLEAN.replace("마바", f"{HEADER}\n마바"),
}


@pytest.mark.parametrize("wanted", [(), ("점도",)])
@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_saved_reads_like_the_clean_one(read, way, wanted):
    assert read(SAVED[way], wanted).frame.to_dict("list") == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp949"])
def test_encodings(save, encoding):
    assert read_table(save(CLEAN, "품질 표.csv", encoding)).frame.to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Maë Fâtô-Duçlömâ", "utf-8"),
        ("Maë Fâtô-Duçlömâ", "utf-8-sig"),
        ("Maë Fâtô-Duçlömâ", "cp1252"),
        ("±²é", "utf-8"),
        ("±℃", "cp949"),
        ("동관", "cp949"),
    ],
)
def test_text_that_is_not_like_prose_is_decoded_as_it_was_saved(read, text, encoding):
    saved = "line,y\n" + "".join(f"{text},{row}.5\n" for row in range(30))
    assert set(read(saved.encode(encoding)).frame.line) == {text}


def test_a_wrong_encoding_names_the_option(read):
    with pytest.raises(InputError, match="--encoding"):
        read(CLEAN.encode("cp949"), encoding="utf-8")
    assert list(read("温度,y\n1,2\n".encode("shift_jis"), encoding="shift_jis").frame) == [
        "温度",
        "y",
    ]


def test_lines_are_the_rows_that_a_spreadsheet_shows(read):
    table = read('Title\n\nnote,x,y\n"two\nlines",1,2\n\nb,3,4\n')
    assert table.lines.tolist() == [4, 6]
    assert table.frame["note"].tolist() == ["two\nlines", "b"]
    assert [finding.code for finding in table.findings] == ["title-rows"]


def test_a_two_row_header_joins_groups_to_names_that_repeat(read):
    table = read("lot,Zone 1,,Zone 2,\n,temp,speed,temp,speed\na,1,2,3,4\nb,5,6,7,8\n")
    assert list(table.frame) == [
        "lot",
        "Zone 1 temp",
        "Zone 1 speed",
        "Zone 2 temp",
        "Zone 2 speed",
    ]
    assert table.lines.tolist() == [3, 4]


def test_wanted_names_choose_between_header_rows(read):
    text = f"{HEADER}\nlot,temperature,viscosity\n{BODY}"
    assert list(read(text, ["viscosity"]).frame) == ["lot", "temperature", "viscosity"]


def test_a_title_that_equals_the_target_is_not_the_header(read):
    assert read("Yield\nx,z,yield\n1,2,3\n", ["yield"]).frame.shape == (1, 3)


def test_numbers_can_be_names_but_a_header_is_needed(read):
    assert list(read("400,402,y\n1,2,3\n4,5,6\n").frame) == ["400", "402", "y"]
    with pytest.raises(InputError, match="--header-row 1"):
        read("1.5,2.5\n3,4\n")
    assert list(read("400,402\n3,4\n", header_row=1).frame) == ["400", "402"]


def test_a_saved_index_gets_a_name(read):
    assert read(",y\n0,5\n1,6\n").frame.to_dict("list") == {"column 1": [0, 1], "y": [5, 6]}


@pytest.mark.parametrize("before", [1, 500])
@pytest.mark.parametrize("row", ["1,2,5,3", "1,2,5,"])
def test_an_extra_field_is_an_error_naming_the_line(read, before, row):
    with pytest.raises(InputError, match=f"Line {before + 2} .* 4 fields"):
        read("a,b,c\n" + "1,2,3\n" * before + row + "\n4,5,6\n")


@pytest.mark.parametrize("before", [1, 500])
def test_an_open_quote_swallows_no_rows(read, before):
    with pytest.raises(InputError, match=f"Line {before + 2} .*quote"):
        read("a,b\n" + "1,x\n" * before + '2,"y\n3,z\n4,"w\n')


def test_a_short_row_is_kept_and_reported(read):
    table = read("a,b,c\n1,2,3\n4,5\n6,7,8\n")
    assert table.frame["c"].isna().tolist() == [False, True, False]
    assert "Row 3" in table.findings[0].message


def test_two_columns_with_one_name(read):
    with pytest.raises(InputError, match="more than one column named 'x'"):
        read("x,y,x \n1,2,3\n")


def test_names_stay_as_written(read):
    table = read('점도[cP],"a,b",t:1,a b,a_b,prediction,base\n1,2,3,4,5,6,7\n')
    assert list(table.frame) == ["점도[cP]", "a,b", "t:1", "a b", "a_b", "prediction", "base"]


def test_a_first_row_of_words_under_an_id_is_data(read):
    table = read("id,a,b\nr1,q.s.,trace\nr2,2,3\nr3,5,6\nr4,5,6\nr5,5,6\n")
    assert table.frame["id"][0] == "r1"


def test_an_unlabelled_sum_is_left_out(read):
    table = read("lot,x,y\n" + "".join(f"L{n},{n},{n * n}\n" for n in range(1, 7)) + ",21,91\n")
    assert table.frame["x"].tolist() == [1, 2, 3, 4, 5, 6]
    assert table.findings[0].code == "summary-rows"


@pytest.mark.parametrize(
    "rows",
    [
        "Good,1\nAverage,2\nPoor,3\nAverage,4",
        "Min,1\nMax,2\nMean,3",
        "a,1\nb,2\nc,",
        "a,pending\nb,2\nc,3\nd,4",
    ],
)
def test_data_that_resembles_a_header_or_footer_is_kept(read, rows):
    assert len(read(f"kind,y\n{rows}\n").frame) == rows.count("\n") + 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"\n\n,,\n", "empty"),
        (b"a,b\n", "no rows"),
        (b"<html><table></table></html>", "not delimited text"),
        (b"PK\x03\x04 cut short", "could not be read as a workbook"),
    ],
)
def test_files_that_hold_no_table(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_only_local_files_are_read(tmp_path):
    with pytest.raises(InputError, match="Only local files"):
        read_table((tmp_path / "table.csv").as_uri())
    with pytest.raises(InputError, match="no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="not a regular file"):
        read_table(tmp_path)
