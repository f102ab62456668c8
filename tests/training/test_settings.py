import pytest
import tomli_w

from ecpn_jax import EcpnError
from ecpn_jax.models import PRESETS
from ecpn_jax.training.settings import as_table, load_config, preset_names


@pytest.mark.parametrize("name", preset_names())
def test_a_saved_config_reads_back(name, tmp_path):
    (tmp_path / "saved.toml").write_text(tomli_w.dumps(as_table(load_config(name))))
    assert load_config(tmp_path / "saved.toml") == load_config(name)


@pytest.mark.parametrize(
    ("first_line", "preset"), [("", "tiny"), ("format_version = 1", "tiny"), ("format_version = 2", "small")]
)
def test_a_file_keeps_the_model_that_it_meant(tmp_path, first_line, preset):
    (tmp_path / "mine.toml").write_text(f"{first_line}\nmodel = 'small'")
    assert load_config(tmp_path / "mine.toml").model == PRESETS[preset]


def test_the_papers_recipe():
    config = load_config("paper", ["optimizer.learning_rate = 1e-5", "remat=True"])
    assert (config.model, config.batch_size, config.epochs, config.steps) == (PRESETS["paper"], 4, 120, None)
    assert (config.optimizer.learning_rate, config.optimizer.min_learning_rate, config.remat) == (
        1e-5,
        1e-9,
        True,
    )


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("optimizer.learnig_rate=1", "unknown setting 'optimizer.learnig_rate'; try optimizer.learning_rate"),
        ("batch_size=many", "batch_size must be a whole number"),
        ("batch_size=0", "batch_size must be above 0"),
        ("model.decoder=up", "model.decoder must be one of"),
        ("model=huge", "model must be one of"),
        ("data.patch_px=100", "data.patch_px"),
        ("optimizer.learning_rate=nan", "must be finite"),
        ("steps", "key=value"),
    ],
)
def test_mistakes_are_named(override, message):
    with pytest.raises(EcpnError, match=message):
        load_config("default", [override])


@pytest.mark.parametrize(
    "text", ["steps = ", "format_version = 99", "base = 'mine.toml'", "[loss]\ndice = 1"]
)
def test_a_bad_file_is_named(text, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(EcpnError, match=r"mine\.toml: "):
        load_config(tmp_path / "mine.toml")
