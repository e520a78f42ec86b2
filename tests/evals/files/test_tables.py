import csv
import io
import json
from pathlib import Path

import pytest

from clinical_evals import InputError
from clinical_evals.files.tables import question_key, read_table
from clinical_evals.files.text import read_text
from clinical_evals.solvers.saved import read_saved_answers

ANSWERS = {"1": 'Café; "rest",\nthen – eat.', "2": "x" * 200_000}


def table(header=("question_id", "answer"), ids=("1", "2"), before=(), **dialect):
    text = io.StringIO()
    rows = [[*before, id, answer] for id, answer in zip(ids, ANSWERS.values(), strict=True)]
    csv.writer(text, lineterminator="\n", **dialect).writerows([header, *rows])
    return text.getvalue()


def read(content, name="answers.csv", system=None):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return {id: saved.answer for id, saved in read_saved_answers(name, system).by_question.items()}


RECORDS = [{"question_id": id, "answer": answer} for id, answer in ANSWERS.items()]
SAVED_AS = {
    "plain": table(),
    "byte-order mark": table().encode("utf-8-sig"),
    "Windows line ends": table().replace("\n", "\r\n"),
    "Windows-1252": table().encode("cp1252"),
    "UTF-16 with tabs": table(delimiter="\t").encode("utf-16"),
    "UTF-16 without a mark": table().encode("utf-16-le"),
    "semicolons": table(delimiter=";"),
    "sep line": "sep=;\n" + table(delimiter=";"),
    "title and blank rows": "Our answers, 2026\n\n" + table() + ",\n\n",
    "index column": table(["", "question_id", "answer"], before=["0"]),
    "other headers": table(["Question ID", " ANSWER "]),
    "id and response": table(["ID", "Response"]),
    "a row id beside question_id": table(["id", "question_id", "output"], before=["9"]),
    "ids as floats": table(ids=["1.0", "2.0"]),
    "ids with Q": table(ids=["Q1", "q2"]),
    "JSON": json.dumps(RECORDS, indent=2),
    "JSON Lines": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "JSON with the rows under a key": json.dumps({"id": "run", "responses": RECORDS}),
    "authors' layout": json.dumps(
        [{"question_id": f"Q{id}", "responses": {"m": answer}} for id, answer in ANSWERS.items()]
    ),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_result(form):
    assert read(SAVED_AS[form]) == ANSWERS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\n1,a", "no header row with the columns question_id"),
        ("question_id,answer\n", "has no rows"),
        ("id,response,output\n1,a,b", "line 2: .*response.*output"),
        ("id,result\n1,pass", "line 2: .*result"),
        ("question_id,answer,response\n1,,a", "line 2: .*answer.*response"),
        ("question_id,answer\n1,a, b", "line 2: more cells than the header"),
        ('question_id,answer\n1,"a\n2,b', "line 2: broken quoting"),
        ("question_id,answer,Answer\n1,a,b", "two columns are called answer"),
        ("question_id,answer\n1,a\nQ1,b", "line 3: question 1 already has an answer"),
        ("question_id,answer\n,a", "line 2: question_id is empty"),
        ("question_id,answer\n1,#NAME?", "took text for a formula"),
        (
            "question_id,answer,system\n1,a,x\n1,b,y",
            "from x, y. Choose one of them with -S system=",
        ),
        ("question_id,answer,sources\n1,a,['PMID 1234'", "not a whole JSON or Python list"),
        (b"question_id,answer\n1,\x81\x8d\n", "UTF-8"),
        ("question_id,answer" + ",c" * 999 + "\n1,a", "line 1: the header has 1,001 columns"),
        ("question_id,answer" + "," * 60_000 + "c" + "\n1,a" * 18_000, "has 60,002 columns"),
        ('{"question_id": 1, "answer": "a"}\n{"question_id": 2,', "line 2, column"),
        ('{"question_id": 1, "answer": "a", "answer": "b"}', "'answer' has two values"),
        ('{"question_id": 1, "answer": ["a"]}', "answer is .*valid string"),
        ('{"question_id": 1, "answer": "a", "sources": [{"pmid": "x"}]}', "source 1: pmid is 'x'"),
        ("[" * 51 + "]" * 51, "more than 50 levels"),
        ("[" * 100_000, "more than 50 levels"),
        (b"\x89PNG\x00\x00\x01", "not a text file"),
        ("question_id,answer\n1," + "x" * 32_767, "line 2, column answer: .*has cut it"),
        ("question_id,answer\n1,🙂" + "x" * 32_765, "has cut it"),
        ('question_id,answer\n1,"a\r\n' + "x" * 32_764 + '"', "has cut it"),
        ("question_id,answer\n1,Err:510", "took text for a formula"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_with_its_place_and_cause(content, message):
    with pytest.raises(InputError, match=f"answers.csv.*{message}"):
        read(content)


def test_a_file_past_the_size_limit_is_refused():
    with Path("huge.csv").open("wb") as file:
        file.truncate(201_000_000)
    with pytest.raises(InputError, match="201 MB, and the limit is 200 MB"):
        read_saved_answers("huge.csv")


@pytest.mark.parametrize(
    "text",
    [
        "5 µg ±3 °C",
        "Don’t wait – call.",
        "Übelkeit ist „groß“",
        "Ménière’s",
        "¡Ánimo! ¿Cómo está?",
        "½ a tablet, £5",
        "Hon sade ”ät först”, och vi väntade.",
        "Er sagte »übel«, und wir warten.",
    ],
)
def test_windows_1252_is_read(text):
    answer = f"Take the tablets with food. {text}"
    assert read(f'question_id,answer\n1,"{answer}"\n'.encode("cp1252")) == {"1": answer}


def test_signs_that_code_pages_share_are_read_whichever_is_guessed():
    text = "Title\tAbstract\tYear\nMüller"  # this passes for Windows-1250
    Path("a.txt").write_bytes(text.encode("cp1252"))
    assert read_text(Path("a.txt")) == text


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_signs_in_the_text_do_not_sway_the_choice_of_encoding(encoding):
    starts = ["question_id,answer\n1,", '{"question_id": 1, "answer": "', "Title\tAbstract\tYear\n"]
    signs = ["é", "ÄÖÜß", "½ × ¼ €", "≥ 5 µg ±3 °C", "\ue200cite\ue202", "a\x1b[0m", "你好", "🙂"]
    for text in (start + sign + pad for start in starts for sign in signs for pad in ("", ".")):
        raw = text.encode(encoding)
        Path("a.txt").write_bytes(raw)
        assert read_text(Path("a.txt")) == raw.decode(encoding)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("化疗期间发烧应立即联系肿瘤科团队。".encode("gbk"), "GB18030"),
        ("化学療法中に発熱した場合はすぐに連絡してください。".encode("cp932"), "CP932"),
        ("Ateşiniz çıkarsa hemen doktorunuzu arayın, sağlığınız için.".encode("cp1254"), "1254"),
        ("Call if it is over 38℃, or wait until ANC ≥ 1.5.".encode("gbk"), "GB"),
        ("При лихорадке немедленно позвоните врачу.".encode("cp1251"), "Windows-1251"),
        ("ANC ≥ 1.5\n2,don".encode() + b"\x92t", "UTF-8 with a byte"),
        (("ANC ≥ 1.5\n" * 20).encode() + b"caf\xe9\n", "UTF-8 with a byte"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text_that_would_be_garbled_is_refused_by_name(content, cause):
    with pytest.raises(InputError, match=f"answers.csv.*{cause}"):
        read(b"question_id,answer\n1," + content)


@pytest.mark.parametrize("rest", ["," * 16_000, "".join(f",c{n}" for n in range(998))], ids=len)
def test_a_wide_header_does_not_widen_every_row(rest):
    Path("a.csv").write_text(f"question_id,answer{rest}\n1,a\n2\n")
    assert [row.cells for row in read_table(Path("a.csv"), ["question_id", "answer"])] == [
        {"question_id": "1", "answer": "a"},
        {"question_id": "2", "answer": None},
    ]


def test_ids_are_compared_without_case_a_q_or_leading_zeros():
    ids = ["Q012", "q 12", 12.0, "00", "BC-01", "'-1", "0" * 200_000 + "x"]
    assert [question_key(id) for id in ids] == ["12", "12", "12", "0", "bc-01", "-1", ids[-1]]
