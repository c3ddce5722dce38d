import json
import re
import shlex

import pytest


def test_every_record_keeps_its_place_and_its_columns(desk, tickets, topics):
    rows = desk.read(topics / "clusters.csv")
    clusters = [row.pop("cluster") for row in rows]
    assert [row.pop("name") for row in rows] == clusters
    assert [row.pop("review") for row in rows][89:91] == ["", "no text"]
    assert [row.pop("incident") for row in rows][90] == ""
    assert rows == desk.read(tickets)
    assert clusters[90] == "" and set(clusters[:3]) == {"0", "1", "2"} and clusters[:90] == clusters[:3] * 30
    summary = json.loads((topics / "summary.json").read_text(encoding="utf-8"))
    assert (summary["documents"], summary["k"], summary["skipped"]) == (91, 3, {"no text": 1})
    assert 0 < summary["terms_kept"] <= summary["terms_total"] and "scores" not in summary
    assert [mirror["column"] for mirror in summary["mirrors"]] == ["Team"]
    assert "agree with the column 'Team'" in (topics / "printed.txt").read_text()


def test_predict_repeats_the_clusters_and_evaluate_scores_them(desk, tickets, topics):
    predicted = desk.run("predict", topics, tickets, "--explain").rows
    assert [row["cluster"] for row in predicted] == [row["cluster"] for row in desk.read(topics / "clusters.csv")]
    assert predicted[0]["keywords"]
    assert "NMI 1.000" in desk.run("evaluate", topics, tickets, "--label", "Team").out
    assert "router" in desk.run("predict", topics, tickets, "--top", 2).refusal()


def test_the_printed_command_makes_a_router_of_named_topics(desk, tickets, topics, tmp_path):
    clusters = [row["cluster"] for row in desk.read(topics / "clusters.csv")]
    blank = desk.read(topics / "names.csv")
    named = [{**row, "name": "Money" if row["cluster"] == clusters[0] else "Operations"}.values() for row in blank]
    names = desk.write(tmp_path / "names.csv", blank[0], named)
    names.write_text(names.read_text().replace(",", ";"))  # as Excel saves it in much of Europe
    command = shlex.split((topics / "printed.txt").read_text().splitlines()[-1])[1:]
    assert desk.fit(*command, "--label-map", names, "--out", tmp_path / "run").status == 0
    routed = desk.run("predict", tmp_path / "run", tickets).rows
    assert [row["predicted"] for row in routed[:3]] == ["Money", "Operations", "Operations"]


def test_ignoring_brands_uncovers_the_faults(desk, tmp_path):
    brands = ["Blue Heron Telecom Ltd", "蓝鲸鲸通信"]
    rows = [
        (f"{brands[number % 2]} {text} {brands[number % 2]}", label, brands[number % 2], f"2024-0{1 + number // 45}-15")
        for number, (text, label) in enumerate(desk.complaints(90))
    ]
    path = desk.write(tmp_path / "a.csv", ("text", "label", "Brand", "When"), rows, encoding="gbk")
    options = ("-k", 3, "--date", "When", "--ignore-words-from", "Brand", "--encoding", "gbk", "--json")
    summary = desk.fit("cluster", path, *options, "--out", tmp_path / "run").summary
    assert summary["scores"]["nmi"] > 0.95 and summary["mirrors"] == []
    assert all(word.isascii() and word != "heron" for topic in summary["clusters"] for word in topic["keywords"])
    counts = [[15] * 3, [15] * 3]
    for number, row in enumerate(desk.read(tmp_path / "run/clusters.csv")):
        counts[number // 45][int(row["cluster"])] -= bool(row["review"])
    assert summary["by_month"] == {"months": ["2024-01", "2024-02"], "counts": counts}


def test_term_counts_go_through_every_command(desk, router, tmp_path):
    header = "@relation r\n" + "".join(f"@attribute t{term} numeric\n" for term in range(12))
    rows = [
        ",".join(str((1 + row * (term + 1) % 7) * (term // 6 == row % 2)) for term in range(12)) + f",{'ab'[row % 2]}\n"
        for row in range(40)
    ]
    path = tmp_path / "counts.arff"
    path.write_text(header + "@attribute class {a,b}\n@data\n" + "".join(rows))
    assert desk.fit("cluster", path, "-k", 2, "--out", tmp_path / "topics", "--json").summary["scores"]["nmi"] > 0.99
    again = desk.fit("cluster", path, "--from", tmp_path / "topics", "--out", tmp_path / "again", "--json").summary
    assert (again["k"], again["new_documents"]) == (2, 0)
    assert desk.fit("train", path, "--out", tmp_path / "router").status == 0
    assert [row["predicted"] for row in desk.run("predict", tmp_path / "router", path).rows] == ["a", "b"] * 20
    assert "term counts" in desk.run("predict", router, path).refusal()


@pytest.mark.parametrize(
    ("content", "cause"),
    [("text\nlate parcel\nlate parcel\nlost parcel\n", "distinct"), ("text\nthe\nof\nand\nit\n", "term")],
)
def test_too_little_to_cluster(desk, tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content)
    assert cause in desk.fit("cluster", tmp_path / "a.csv", "-k", 3, "--out", tmp_path / "run").refusal()


@pytest.mark.parametrize("job", [("cluster", "-k", 3), ("train", "--label", "Team")])
def test_a_report_shows_texts_without_their_html(desk, tmp_path, job):
    rows = [(f'<p class="MsoNormal">{text} at http://a.example</p>', team) for text, team in desk.complaints(90, 1)]
    rows[0] = rows[0][0], rows[1][1]  # a suspect
    path = desk.write(tmp_path / "a.csv", ("text", "Team"), rows)
    desk.fit(job[0], path, *job[1:], "--out", tmp_path / "run")
    page = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    shown = re.sub('"typed":.*', "", page)  # a correction needs its text as it was typed
    assert "MsoNormal" not in shown and "a.example" in shown
