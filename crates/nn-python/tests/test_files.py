"""Model files, exports and reports, beside the command line's."""

import html
import io
import re
from collections.abc import Callable
from pathlib import Path

import nnbox
import numpy as np
import pandas as pd
import pytest
from nnbox import MLPClassifier, MLPRegressor, load

Command = Callable[[str], str]


def test_the_command_line_applies_a_model_of_a_frame(
    kilns: tuple, command: Command, tmp_path: Path
) -> None:
    X, y = kilns
    model = MLPRegressor(2).fit(X, y)
    model.save(tmp_path / "model")
    X.to_csv(tmp_path / "rows.csv", index=False)
    answers = pd.read_csv(io.StringIO(command("predict model rows.csv")))
    np.testing.assert_allclose(answers["strength_predicted"], model.predict(X))


def test_the_command_line_applies_a_model_of_an_array_to_a_table_with_no_header(
    blobs: tuple, command: Command, tmp_path: Path
) -> None:
    MLPClassifier(3, max_iter=10).fit(*blobs).save(tmp_path / "model")
    np.savetxt(tmp_path / "rows.csv", blobs[0], delimiter=",")
    answers = pd.read_csv(io.StringIO(command("predict model rows.csv")))
    np.testing.assert_array_equal(answers["y_predicted"], blobs[1])
    np.testing.assert_array_equal(load(tmp_path / "model").predict(blobs[0]), blobs[1], strict=True)


@pytest.mark.parametrize(
    ("job", "kind"),
    [
        ("train --target strength --hidden 2", MLPRegressor),
        ("train --target site --hidden 2 --epochs 5", MLPClassifier),
        ("train --target glazed --model perceptron --epochs 5", nnbox.Perceptron),
        ("train --target strength --model cpn", nnbox.CounterPropagationRegressor),
        ("train --target site --model cpn", nnbox.CounterPropagationClassifier),
        ("map --label site", nnbox.SOM),
        ("hebb", nnbox.HebbianPCA),
        ("hopfield --inputs glazed,hot", nnbox.Hopfield),
    ],
)
def test_every_model_of_the_command_line_loads_and_answers_alike(
    kilns: tuple, command: Command, tmp_path: Path, job: str, kind: type
) -> None:
    frame = kilns[0].assign(strength=kilns[1], hot=kilns[0]["temp"] > 950)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    command(f"{job} rows.csv -o model")
    written = io.StringIO(command("predict model rows.csv"))
    model = load(tmp_path / "model")
    assert type(model) is kind
    ours = io.StringIO(pd.DataFrame(model.predict_columns(frame)).to_csv(index=False))
    pd.testing.assert_frame_equal(pd.read_csv(ours), pd.read_csv(written), check_dtype=False)
    assert model.evaluate(frame)["rows"] == len(frame)


@pytest.mark.parametrize("name", ["model.c", "model.onnx", "model.txt", "model.json"])
def test_an_export_is_the_command_lines(
    surface: tuple, command: Command, tmp_path: Path, name: str
) -> None:
    model = MLPRegressor(2, max_iter=3).fit(*surface)
    model.save(tmp_path / "model")
    command(f"export model -o theirs-{name}")
    content = model.export(tmp_path / name)
    expected = (tmp_path / f"theirs-{name}").read_bytes()
    assert (tmp_path / name).read_bytes() == expected
    assert content == (expected if name.endswith("onnx") else expected.decode())


def test_an_export_takes_a_known_format_and_its_options(surface: tuple) -> None:
    model = MLPRegressor(2, max_iter=3).fit(*surface)
    source = model.export(format="c", precision="float", prefix="kiln")
    assert "int kiln_predict(" in source
    assert "computes in float" in source
    with pytest.raises(ValueError, match="one of c, onnx"):
        model.export(format="pdf")
    with pytest.raises(ValueError, match=r"^prefix does not apply"):
        model.export(format="json", prefix="kiln")


@pytest.mark.parametrize("model", [MLPRegressor(2, max_iter=3), nnbox.SOM((3, 3))])
def test_a_report_shows_inline_and_users_names_stay_text(
    surface: tuple, tmp_path: Path, model: nnbox.Estimator
) -> None:
    X = pd.DataFrame(surface[0], columns=['"><script>alert(1)</script>', "b", "c"])
    report = model.fit(X, surface[1]).report(X, surface[1])
    assert "<svg" in report.html
    assert "<script>alert" not in report.html
    framed = re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"[^<>]*></iframe>', report._repr_html_())
    assert html.unescape(framed[1]) == report.html
    report.save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text(encoding="utf-8") == report.html


def test_a_loaded_model_keeps_its_marker_for_missing_cells_and_its_constants(
    command: Command, tmp_path: Path
) -> None:
    frame = pd.DataFrame({"load": np.arange(21.0), "span": 4.0, "sag": 3 * np.arange(21.0)})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    command("train rows.csv --target sag --hidden 2 --missing -999 -o model")
    model = load(tmp_path / "model")
    assert model.predict(np.array([[-999.0]])) == pytest.approx(30, abs=0.1)
    columns = model.predict_columns(pd.DataFrame({"load": [-999, 5], "span": [4, 5]}))
    assert (list(columns["filled"]), list(columns["out_of_range"])) == ([1, 0], [0, 1])


def test_files_that_are_absent_or_no_models_raise_the_usual_errors(
    surface: tuple, tmp_path: Path
) -> None:
    with pytest.raises(FileNotFoundError, match="absent"):
        load(tmp_path / "absent")
    (tmp_path / "table").write_text("a,b\n1,2\n")
    with pytest.raises(ValueError, match="is not an nnbox model"):
        load(tmp_path / "table")
    with pytest.raises(FileNotFoundError):
        MLPRegressor(1, max_iter=1).fit(*surface).save(tmp_path / "absent" / "model")
