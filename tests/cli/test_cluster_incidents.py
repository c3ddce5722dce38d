import json

import pytest

LEAK = "=gas leak <b>hissing</b> in the <script>basement of Elm Street, evacuated"
LIFT = "lift stuck in Tower Nine, neighbours trapped, alarm broken"


@pytest.fixture(scope="module")
def messages(desk, tmp_path_factory):
    rows = [(LIFT, "Zebulon", "2025-01-05", "x")] * 9
    rows += [(LEAK, f"Writer{number}", f"2025-03-0{number + 1}", "x") for number in range(5)]
    rows += [(text, "", "2025-02-10", "x") for text, _ in desk.complaints(6)] + [("", "", "", "x")]
    return desk.write(tmp_path_factory.mktemp("input") / "a.csv", ("text", "From", "When", "incident"), rows)


def test_every_result_shows_the_incidents(desk, messages, tmp_path):
    result = desk.fit("cluster", messages, "-k", 2, "--group", "from", "--date", "When", "--out", tmp_path)
    assert "Found 2 incidents" in result.out and "2025-03-05" in result.out
    assert [row["incident_2"] for row in desk.read(tmp_path / "clusters.csv")] == ["2"] * 9 + ["1"] * 5 + [""] * 7
    first, second = desk.read(tmp_path / "incidents.csv")
    assert list(first.values())[:5] == ["1", "5", "5", "2025-03-01", "2025-03-05"] and second["people"] == "1"
    assert (first["text"], first["rows"]) == (f"'{LEAK}", "11 12 13 14 15")
    summary, page = ((tmp_path / name).read_text("utf-8") for name in ("summary.json", "report.html"))
    assert json.loads(summary)["incidents"][0]["rows"] == [9, 10, 11, 12, 13]
    assert not any(private in summary for private in (LEAK, LIFT, "Zebulon", "Writer"))
    assert "9 documents</a>\n · People: 1" in page and "<script>basement" not in page


def test_since_leaves_out_earlier_incidents(desk, messages, tmp_path):
    options = "-k", 2, "--date", "When", "--since", "2025-02-01", "--json"
    assert [
        each["size"] for each in desk.fit("cluster", messages, *options, "--out", tmp_path).summary["incidents"]
    ] == [5]


def test_an_edited_list_is_kept_and_a_wrong_column_is_named(desk, messages, tmp_path):
    assert "Sender" in desk.fit("cluster", messages, "--group", "Sender", "--out", tmp_path).refusal()
    assert desk.fit("cluster", messages, "-k", 2, "--out", tmp_path).status == 0
    (tmp_path / "incidents.csv").write_text("my notes")
    assert "incidents.csv" in desk.fit("cluster", messages, "-k", 2, "--out", tmp_path, "--force").refusal()


def test_a_continued_run_finds_the_same_incidents(desk, messages, tmp_path):
    first = desk.fit("cluster", messages, "-k", 2, "--group", "From", "--out", tmp_path / "a", "--json").summary
    again = desk.fit(
        "cluster", messages, "--from", tmp_path / "a", "--group", "From", "--out", tmp_path / "b", "--json"
    )
    assert again.summary["incidents"] == first["incidents"] != []
