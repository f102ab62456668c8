import numpy as np
import pytest
from PIL import Image

from ecpn_jax.batch import segment_all
from ecpn_jax.classifying.running import classify_folder
from ecpn_jax.measuring.running import measure_in_place

pytestmark = pytest.mark.usefixtures("plain_features")

HALF_WAY = (250, 250)


@pytest.fixture
def session(out, open_session):
    """The stones of `a` from x = 300 on are red, and one is half way."""
    photo = np.array(Image.open(path := out.parent / "photos/a.png"))
    photo[:, 300:][photo[:, 300:, 0] > 127] = (200, 60, 40)
    photo[200:300, 200:300][photo[200:300, 200:300, 0] > 127] = (211, 135, 115)
    Image.fromarray(photo).save(path)
    segment_all([path.parent], out)
    return open_session(out)


def predictor_of(session, editor):
    with editor.lock:
        predictor = session.predictor(editor)
    predictor.wait(120)
    return predictor


def class_at(session, editor, x, y):
    return predictor_of(session, editor).by_label[editor.draft.labels[y, x]].name


def test_predictions_follow_the_examples_in_every_sample(session, do, plain_features):
    editor, other = session.editor("a"), session.editor("b")
    do(editor, "name", (50, 50), texts=["pale"])
    assert not predictor_of(session, editor).by_label and not plain_features
    do(editor, "name", (550, 50), texts=["red"])
    assert [class_at(session, editor, x, 350) for x in (150, 450)] == ["pale", "red"]
    assert class_at(session, other, 450, 50) == "pale"
    do(editor, "name", (50, 50), texts=["white"])
    assert class_at(session, other, 450, 50) == "white"
    do(editor, "split", (450, 300), (450, 399))
    assert class_at(session, editor, 440, 350) == "red"
    assert list(map(len, plain_features)) == [23, 14, 2]
    do(editor, "name", (50, 50), texts=[""])
    assert not predictor_of(session, editor).by_label


def test_next_offers_the_most_uncertain_grain_first(session, do):
    editor = session.editor("a")
    do(editor, "name", (50, 50), (50, 250), texts=["pale"])
    do(editor, "name", (550, 50), (550, 250), texts=["red"])
    stops = list(predictor_of(session, editor).stops())
    assert stops[0].label == editor.draft.labels[HALF_WAY] and len(stops) == 23 - 6
    assert [stop.doubt for stop in stops] == sorted((stop.doubt for stop in stops), reverse=True)


def test_what_is_no_grain_leaves_the_live_statistics_as_it_does_the_tables(session, do):
    editor = session.editor("a")

    def counted_alike():
        summary = measure_in_place(editor.folder).record.summary
        editor.catch_up()
        live = editor.statistics.summary()
        assert (live["grains"], live["curve"][50]) == (
            summary["grains"],
            pytest.approx(summary["d50_area_px"]),
        )
        return live["grains"]

    do(editor, "name", (550, 350), texts=["not a grain"])
    assert counted_alike() == 22
    do(editor, "name", (50, 50), HALF_WAY, texts=["stone"])
    classify_folder(session.out)
    assert counted_alike() == 11
