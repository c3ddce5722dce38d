import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from swarmtext import SwarmClassifier
from swarmtext.backends import choose_backend
from swarmtext.errors import InputError
from swarmtext.serve.api import create_app
from swarmtext.serve.limits import MOST_BYTES, MOST_CHARACTERS, MOST_MARKS, MOST_TEXTS
from swarmtext.serve.schema import RouterAnswer, TopicAnswer
from swarmtext.text.documents import Texts

JSON = {"Content-Type": "application/json"}


def connect(model, **options):
    return TestClient(create_app(model, choose_backend("cpu"), **options), base_url="http://127.0.0.1:8000")


@pytest.fixture
def client(router):
    return connect(router)


def test_one_text_and_many_get_the_model_s_answers(client, router, sample):
    texts = [*sample.texts, *sample.texts, " "]  # more than one turn of the queue
    routing = router.route(Texts(texts), choose_backend("cpu"))
    answers = client.post("/predict", json={"texts": [*texts, None]}).json()["predictions"]
    assert [answer["predicted"] for answer in answers] == [*routing.predicted, ""]
    assert [answer["confidence"] for answer in answers[:-2]] == pytest.approx(routing.confidence[:-1], abs=1e-4)
    assert answers[-1] == answers[-2] == {"predicted": "", "confidence": None, "review": routing.review[-1]}
    assert client.post("/predict", json={"text": texts[0]}).json() == answers[0]
    assert client.post("/predict", json={"texts": []}).json() == {"predictions": []}


def test_top_and_explain(client, router, sample):
    answer = client.post("/predict", json={"text": sample.texts[0], "top": 100, "explain": True}).json()
    assert answer["ranked"][0] == {"label": answer["predicted"], "confidence": answer["confidence"]}
    assert {entry["label"] for entry in answer["ranked"]} == set(router.classes)
    assert answer["words"] == router.route(Texts(sample.texts[:1]), choose_backend("cpu"), explain=True).words[0]
    assert RouterAnswer.model_validate(answer, strict=True).model_dump(exclude={"id"}) == answer


@pytest.mark.parametrize(("kind", "expected"), [(set, "late; post"), (tuple, "post > late")])
def test_sets_and_paths_are_served_as_joined_strings(kind, expected):
    labels = [("post", "late"), ("post", "lost"), ("bill", "late"), ("bill", "wrong")] * 10
    texts = [f"{team} {issue} {number}" for number, (team, issue) in enumerate(labels)]
    router = SwarmClassifier(population=3, iterations=1, backend="cpu").fit(texts, list(map(kind, labels))).model_
    question = {"texts": ["post late", ""], "top": 3, "explain": True}
    answer, blank = connect(router).post("/predict", json=question).json()["predictions"]
    assert answer["predicted"] == answer["ranked"][0]["label"] == expected
    assert len(RouterAnswer.model_validate(answer, strict=True).ranked) == 3 and blank["predicted"] == ""


def test_topics_are_served_too(topics, sample):
    client = connect(topics)
    answers = client.post("/predict", json={"texts": [*sample.texts, ""]}).json()["predictions"]
    assert [answer["cluster"] for answer in answers] == [
        *topics.assign(Texts(sample.texts), choose_backend("cpu")).cluster,
        None,
    ]
    assert answers[0]["keywords"] == topics.keywords[answers[0]["cluster"]]
    assert all(TopicAnswer.model_validate(one, strict=True).model_dump(exclude={"id"}) == one for one in answers)
    assert client.get("/health").json()["kind"] == "topics"


@pytest.mark.parametrize("model", ["router", "topics"])
def test_each_answer_passes_its_id_back_unchanged(request, model, sample):
    client, ids = connect(request.getfixturevalue(model)), [0, "", "007", 7, None, 2**64, '工单 "1"', "\ud83d"] * 10
    texts = [None, *sample.texts[:79]]

    def ask(**body):
        return client.post("/predict", content=json.dumps(body), headers=JSON).json()

    expected = [{"id": given, **answer} for given, answer in zip(ids, ask(texts=texts)["predictions"], strict=True)]
    assert ask(texts=texts, ids=ids)["predictions"] == expected
    assert [ask(text=texts[at] or "", id=ids[at]) for at in range(4)] == expected[:4]


def test_the_largest_request_may_have_the_longest_ids(topics):
    body = {"texts": ["a" * 100_000] * 11 + [None] * (MOST_TEXTS - 11), "ids": [1 - 10**20] * MOST_TEXTS}
    assert connect(topics).post("/predict", json=body).json()["predictions"][-1]["id"] == 1 - 10**20


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{}", "either"),
        ('{"text": "private", "texts": ["private"]}', "either"),
        ('{"text": NaN}', "string"),
        ('{"texts": "private"}', "list"),
        ('{"txt": "private"}', "txt"),
        ('{"text": "private", "top": 0}', "top"),
        ('{"text": "private", "ids": [1]}', "with"),
        ('{"texts": ["private"], "id": 0}', "with"),
        ('{"texts": ["private"], "ids": []}', "but 0"),
        ('{"text": "private", "id": true}', "An id must be"),
        ('{"texts": ["private"], "ids": [1.0]}', "An id must be"),
        pytest.param(json.dumps({"text": "", "id": "private" * 40}), "256 characters", id="long id"),
        ('{"text": "private', "JSON"),
        pytest.param(json.dumps({"texts": ["private"] * (MOST_TEXTS + 1)}), str(MOST_TEXTS), id="too many"),
    ],
)
def test_a_mistake_is_named_and_the_text_is_not_sent_back(client, body, cause):
    response = client.post("/predict", content=body, headers=JSON)
    assert response.status_code == 422
    assert cause in response.text and "private" not in response.text


@pytest.mark.parametrize(
    ("longest", "cause"),
    [
        pytest.param("a" * MOST_CHARACTERS, "100,001 characters, and the limit is 100,000", id="English"),
        pytest.param("迟到，😀" * (MOST_CHARACTERS // 4), "100,001 characters, and the limit is 100,000", id="Chinese"),
        pytest.param("㍿" * (MOST_CHARACTERS // 4), "100,004 characters after Unicode normalisation", id="growing"),
        pytest.param("a" + "\u0301\uff9e" * (MOST_MARKS // 2), "over 100 combining marks", id="marks"),
    ],
)
@pytest.mark.parametrize("model", ["router", "topics"])
def test_a_text_at_the_limit_is_answered_and_a_longer_one_is_named(request, model, longest, cause):
    client, longer = connect(request.getfixturevalue(model)), longest + longest[-1]
    assert client.post("/predict", json={"text": longest, "explain": True}).status_code == 200
    for body, place in ({"text": longer}, ["text"]), ({"texts": ["late", None, longer]}, ["texts", 2]):
        response = client.post("/predict", json=body)
        [fault] = response.json()["detail"]
        assert response.status_code == 422 and fault["loc"] == ["body", *place] and cause in fault["msg"]


def test_the_limit_on_a_text_is_in_the_documentation(client):
    description = client.get("/openapi.json").json()
    fields = description["components"]["schemas"]["Question"]["properties"]
    assert fields["text"]["anyOf"][0] == {"type": "string", "maxLength": MOST_CHARACTERS}
    assert fields["texts"]["anyOf"][0]["items"]["anyOf"][0] == fields["text"]["anyOf"][0]
    assert "100,000 characters" in description["info"]["description"]


def test_a_body_of_countless_values_is_refused_unparsed_but_texts_may_look_like_one(topics):
    client = connect(topics)
    response = client.post("/predict", content='{"texts": [' + "[]," * 500_000, headers=JSON)  # unparsable, too
    assert response.status_code == 422 and "at most 10,000 texts" in response.text
    texts = ["\\", '"' + "[]," * 30_000, '\\"' + "{}," * 30_000] * 8
    body = json.dumps({"texts": texts + [None] * (MOST_TEXTS - len(texts))}, indent=8)
    assert len(client.post("/predict", content=body, headers=JSON).json()["predictions"]) == MOST_TEXTS


def test_a_missing_content_type_is_explained(client):
    assert "Content-Type" in client.post("/predict", content='{"text": "late"}').text


def test_half_an_emoji_is_answered(client):
    assert client.post("/predict", content=r'{"text": "late parcel \ud83d"}', headers=JSON).json()["predicted"]


def test_a_body_past_the_limit_is_refused_declared_or_not(client):
    declared = JSON | {"Content-Length": str(MOST_BYTES + 1)}
    assert client.post("/predict", content=b"{}", headers=declared).status_code == 413
    assert client.post("/predict", content=iter([b" " * MOST_BYTES, b"{}"]), headers=JSON).status_code == 413


@pytest.mark.parametrize(("host", "status"), [("localhost:1", 200), ("[::1]:1", 200), ("desk.example", 400)])
def test_without_a_token_only_loopback_names_are_answered(client, host, status):
    assert client.post("/predict", json={"text": "late"}, headers={"Host": host}).status_code == status


def test_a_token_is_checked_before_the_body(router):
    client = connect(router, token="sesame")
    for given in (b"", b"Bearer", b"Bearer sesam", b"Basic sesame", b"Bearer \xe9"):
        assert client.post("/predict", content="{", headers=JSON | {"Authorization": given}).status_code == 401
    headers = {"Authorization": "Bearer sesame", "Host": "desk.example"}
    assert client.post("/predict", json={"text": "late"}, headers=headers).status_code == 200
    for path in ("/", "/health", "/docs", "/openapi.json"):
        page = client.get(path).raise_for_status().text
        assert "sesame" not in page and not any(label in page for label in router.classes)
    assert client.get("/openapi.json").json()["paths"]["/predict"]["post"]["security"]


def test_the_documentation_needs_no_other_host(client):
    assert "https://" not in client.get("/docs").text


def test_a_failure_keeps_the_text_out_of_the_log(client, router, monkeypatch, caplog):
    monkeypatch.setattr(type(router), "route", lambda self, documents, *options: {}[documents.texts[0]])
    response = client.post("/predict", json={"text": "card 4111"})
    assert response.status_code == 500
    assert "KeyError" in caplog.text and "4111" not in caplog.text + response.text


def test_the_model_never_runs_in_two_threads_at_once(client, router, sample, monkeypatch):
    route, running, overlaps = type(router).route, [], []
    expected = router.route(Texts(sample.texts[:32]), choose_backend("cpu")).predicted

    def watched(self, texts, *options):
        running.append(texts)
        time.sleep(0.002)
        overlaps.append(len(running))
        routing = route(self, texts, *options)
        running.pop()
        return routing

    monkeypatch.setattr(type(router), "route", watched)
    with client, ThreadPoolExecutor(32) as pool:
        replies = pool.map(lambda text: client.post("/predict", json={"text": text}).json(), sample.texts[:32])
        assert [reply["predicted"] for reply in replies] == expected
    assert overlaps == [1] * 32


def test_a_model_of_term_counts_is_refused(router, monkeypatch):
    monkeypatch.setattr(type(router), "takes_counts", property(lambda self: True), raising=False)
    with pytest.raises(InputError, match="ARFF"):
        create_app(router, choose_backend("cpu"))
