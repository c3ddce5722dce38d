import numpy as np
import pytest

from swarmtext.errors import InputError
from swarmtext.files import model_file
from swarmtext.files.checkpoints import STAMP_NAME, FolderCheckpoints
from swarmtext.files.model_file import read_model, write_model

STATE = {
    "classes": ["账单", "01"],
    "views": [{"weights": np.arange(6, dtype=np.float32).reshape(2, 3).T, "terms": np.array(["a", "中"])}],
    "words": {"$array": "a word"},
    "gamma": np.float32(0.5),
    "threshold": None,
}


def test_a_model_reads_back_and_needs_no_pickle(tmp_path):
    write_model(tmp_path / "model.npz", STATE)
    state = read_model(tmp_path)
    np.testing.assert_equal(state, STATE)
    assert state["views"][0]["weights"].dtype == np.float32
    with np.load(tmp_path / "model.npz", allow_pickle=False) as arrays:
        assert len(dict(arrays)) == 3
    write_model(tmp_path / "again.npz", STATE)
    assert (tmp_path / "again.npz").read_bytes() == (tmp_path / "model.npz").read_bytes()


def test_objects_are_neither_written_nor_read(tmp_path):
    objects = np.array([{}], dtype=object)
    with pytest.raises(ValueError, match="pickle"):
        write_model(tmp_path / "model.npz", {"a": objects})
    with pytest.raises(InputError, match="no model at"):
        read_model(tmp_path)
    np.savez(tmp_path / "model.npz", json=objects)
    with pytest.raises(InputError, match="not a swarmtext model"):
        read_model(tmp_path)


def test_damage_anywhere_is_refused_or_harmless(tmp_path):
    path = tmp_path / "model.npz"
    write_model(path, STATE)
    whole = path.read_bytes()
    for position in range(len(whole)):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0x15]) + whole[position + 1 :])
        try:
            np.testing.assert_equal(read_model(path), STATE)
        except InputError as error:
            assert "damaged" in str(error)
    for length in range(0, len(whole), 50):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="damaged"):
            read_model(path)


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(model_file, "FORMAT_VERSION", 3)
        write_model(tmp_path / "model.npz", STATE)
    with pytest.raises(InputError, match="newer format 3.*Upgrade"):
        read_model(tmp_path)


def test_a_run_that_another_release_left_is_started_again(tmp_path):
    FolderCheckpoints(tmp_path, "one", resume=False)["trial 1"] = {"file": np.arange(3)}
    (tmp_path / STAMP_NAME).write_text("0123abcd")  # as 0.2.0 wrote it
    assert FolderCheckpoints(tmp_path, "two", resume=True).get("trial 1") is None


def test_checkpoints_resume_only_the_same_run(tmp_path):
    FolderCheckpoints(tmp_path, "one", resume=True)["trial 1"] = {"file": np.arange(3)}
    assert FolderCheckpoints(tmp_path, "one", resume=True).get("trial 1")["file"].tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="have changed"):
        FolderCheckpoints(tmp_path, "two", resume=True)
    assert FolderCheckpoints(tmp_path, "one", resume=False).get("trial 1") is None


def test_a_half_written_checkpoint_is_computed_again(tmp_path):
    checkpoints = FolderCheckpoints(tmp_path, "one", resume=False)
    checkpoints["trial 1"] = {"scores": np.arange(3)}
    [piece] = tmp_path.glob("*.npz")
    piece.write_bytes(piece.read_bytes()[:100])
    (tmp_path / ".partial-0.npz").write_bytes(b"PK")
    (tmp_path / "mine.txt").touch()
    assert FolderCheckpoints(tmp_path, "one", resume=True).get("trial 1") is None
    checkpoints.clear()
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
