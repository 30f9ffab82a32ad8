"""Run exported models as their users would, for the tests in export.rs.

`run.py FORMAT` reads jobs.json, which lists each file with its rows, and prints their answers.
A row has a number, a label or null for each input.
"""

import json
import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import openpyxl

Cell = float | str | None
Row = list[Cell]


def coded(row: Row, categories: list) -> list[float]:
    """A row as numbers, given each input's labels or None."""

    def code(cell: Cell, labels: list[str] | None) -> float:
        if cell is None or labels is None:
            return math.nan if cell is None else cell
        return labels.index(cell) if cell in labels else -1

    return [code(*pair) for pair in zip(row, categories, strict=True)]


def run_onnx(file: str, rows: list[Row]) -> list:
    onnx.checker.check_model(file, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    about = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    categories = [about["categories"].get(name) for name in about["inputs"]]
    (tensor,) = session.get_inputs()
    kind = {"tensor(float)": np.float32, "tensor(double)": np.float64}[tensor.type]
    table = np.array([coded(row, categories) for row in rows], kind)
    return session.run(["outputs"], {"inputs": table})[0].tolist()


def run_formula(file: str, rows: list[Row]) -> list:
    """Works the equations as their headings say."""
    text = re.sub(r"\n {4}", " ", Path(file).read_text(encoding="utf-8"))
    _, inputs, outputs, *sections = text.split("\n\n")
    inputs, outputs = (re.findall(r"^# {3}(\w+)", part, re.M) for part in (inputs, outputs))
    functions = {name: getattr(math, name) for name in ("exp", "sin", "sqrt", "tanh")}
    functions["smallest"] = lambda k, *values: sorted(values)[k - 1]
    functions["position"] = lambda *values: values.index(min(values))
    known = []
    for line in re.sub(r"\n# {7}", " ", text.split("\n\n")[1]).splitlines()[1:]:
        labels = re.search(r': ((?:"(?:[^"\\]|\\.)*"(?:, )?)+)$', line)
        known.append(labels and json.loads(f"[{labels[1]}]"))

    def answer(row: Row) -> list[float]:
        cells = dict(zip(inputs, row, strict=True))
        given = {name: math.nan if cell is None else cell for name, cell in cells.items()}
        values = functions | given
        lacking = [
            name
            for (name, cell), labels in zip(cells.items(), known, strict=True)
            if cell is None or (labels and cell not in labels)
        ]
        source = {name: name for name in inputs}
        for section in sections:
            if section.startswith("# Where an input is missing"):
                fills = re.findall(r"(\w+) = ([^,\s]+)", section)
                values |= {name: float(fill) for name, fill in fills if source[name] in lacking}
                continue
            for name, value in re.findall(r"^(\w+) = (.*)$", section, re.M):
                is_encoding = section.startswith("# Encoded")
                if is_encoding:
                    source[name] = next(w for w in re.findall(r"\w+", value) if w in inputs)
                if missing := re.fullmatch(r"1 if (\w+) is missing else 0", value):
                    values[name] = float(cells[missing[1]] is None)
                else:
                    python = value.replace(" is ", " == ", 1).replace("^", "**")
                    values[name] = eval(python, values | given if is_encoding else values)
        return [values[name] for name in outputs]

    return [answer(row) for row in rows]


def activate(s: np.ndarray, name: str, a: float = 1, b: float = 1, c: float = 0) -> np.ndarray:
    sign = np.where(s < 0, -1.0, 1.0)
    return {
        "linear": lambda: a * s,
        "step": lambda: (sign + 1) / 2,
        "sign": lambda: sign,
        "dead-zone": lambda: np.where(abs(s) < a, 0.0, sign),
        "saturating": lambda: np.clip(a * s, 0, 1),
        "saturating-bipolar": lambda: np.clip(a * s, -1, 1),
        "logistic": lambda: 1 / (1 + np.exp(-a * s)),
        "tanh": lambda: np.tanh(a * s),
        "rational": lambda: b * s / (abs(s) + a) + c,
        "quadratic": lambda: s * s,
        "sine": lambda: np.sin(a * s),
        "relu": lambda: np.maximum(s, 0),
    }[name]()


def encode(feature: dict, row: np.ndarray) -> float:
    x, kind = row[feature["input"]], feature["kind"]
    if kind == "missing":
        return float(math.isnan(x))
    if math.isnan(x) or (kind == "is" and x < 0):
        return math.nan if feature["fill"] is None else feature["fill"]
    if kind == "ramp":
        return np.clip((x - feature["low"]) / (feature["high"] - feature["low"]), 0, 1)
    return float(x == feature["category"]) if kind == "is" else x


def sums(layer: dict, x: np.ndarray) -> np.ndarray:
    weights = np.array(layer["weights"]).reshape(len(layer["biases"]), len(x))
    return weights @ x + layer["biases"]


def search(x: np.ndarray, nearest: dict, blend: dict | None = None) -> np.ndarray:
    if np.isnan(x).all():
        return np.array(blend["fallback"] if blend else [math.nan] * 2)
    units, kind = np.array(nearest["units"]), nearest["distance"]
    d = np.linalg.norm(np.nan_to_num(x - units), 1 if kind == "manhattan" else 2, axis=1)
    winner = d.argmin()
    if not blend:
        return np.array([winner, d[winner] ** 2 / 2 if kind == "cosine" else d[winner]])
    reach = [*sorted(d), 2 * d.max()][blend["neighbours"]]
    weights = np.maximum(1 - d / reach, 0) ** 2
    weights[winner] += not weights.any()
    place = sums(blend["directions"], np.where(np.isnan(x), units[winner], x))
    return np.array([np.average(sums(one, place), weights=weights) for one in blend["answers"]])


def run_steps(steps: list[dict], x: np.ndarray) -> np.ndarray:
    """What docs/exports.md says that each step does."""
    for at, step in enumerate(steps):
        match step["op"]:
            case "encode":
                x = np.array([encode(feature, x) for feature in step["features"]])
            case "scale":
                x = (x - step["offsets"]) / step["spreads"]
            case "layer":
                x = activate(sums(step, x), **step["activation"])
            case "unscale":
                x = x * step["spreads"] + step["offsets"]
            case "exp":
                x = np.exp(np.minimum(x, step["ceiling"]))
            case "softmax":
                x = np.exp(x - x.max()) / np.exp(x - x.max()).sum()
            case "unit_length":
                x = x / np.sqrt(np.nansum(x * x))
            case "nearest":
                return search(x, *steps[at:])
    return x


def run_json(file: str, rows: list[Row]) -> list:
    model = json.loads(Path(file).read_text(encoding="utf-8"))

    def answer(row: Row) -> list[float]:
        x = coded(row, [column.get("categories") for column in model["inputs"]])
        mean = sum(member["share"] * run_steps(member["steps"], x) for member in model["members"])
        if model["class_column"] is None:
            return mean.tolist()
        return (mean ** model["sharpness"] / (mean ** model["sharpness"]).sum()).tolist()

    return [answer(row) for row in rows]


def put(cell: openpyxl.cell.Cell, value: Cell) -> None:
    """Left to itself, openpyxl cuts a number to 16 digits, and takes =1+1 for a formula."""
    cell.value = repr(value) if isinstance(value, float) else value
    cell.data_type = "s" if isinstance(value, str) else "n"


def run_workbooks(jobs: list[dict]) -> list:
    """Types each row into a copy of its workbook, and has LibreOffice calculate all copies.

    An answer is the names and values of the results. An empty row leaves the example as it is,
    and then every cell must come out as the workbook had stored it.
    """
    copies = []
    for job in jobs:
        book = openpyxl.load_workbook(job["file"])
        for cell in (cell for sheet in book for line in sheet.iter_rows() for cell in line):
            if isinstance(cell.value, float):
                put(cell, cell.value)
        for at, row in enumerate(job["rows"]):
            for line, value in enumerate(row, 5):
                put(book["Predict"].cell(line, 2), value)
            copies.append(f"{at}-{job['file']}")
            book.save(copies[-1])
    profile = f"-env:UserInstallation={Path('profile').resolve().as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "calculated"]
    subprocess.run(convert + copies, check=True, stdout=subprocess.DEVNULL, timeout=200)

    def results(file: str, at: int, row: Row) -> list:
        book = openpyxl.load_workbook(f"calculated/{at}-{file}", data_only=True)
        for stored in [] if row else openpyxl.load_workbook(file, data_only=True):
            for cell in (cell for line in stored.iter_rows() for cell in line):
                pair = cell.value, book[stored.title][cell.coordinate].value
                old, new = ("" if value is None else value for value in pair)
                is_same = old == new or math.isclose(old, new, rel_tol=1e-6, abs_tol=1e-8)
                assert is_same, (file, cell, old, new)
        lines = book["Predict"].iter_rows(min_row=5, min_col=7, max_col=8, values_only=True)
        return [line for line in lines if line[0]]

    return [[results(job["file"], *row) for row in enumerate(job["rows"])] for job in jobs]


def main() -> None:
    jobs = json.loads(Path("jobs.json").read_text(encoding="utf-8"))
    if sys.argv[1] == "xlsx":
        answers = run_workbooks(jobs)
    else:
        run = {"onnx": run_onnx, "txt": run_formula, "json": run_json}[sys.argv[1]]
        answers = [run(job["file"], job["rows"]) for job in jobs]
    sys.stdout.write(re.sub(r"\bNaN\b", "null", json.dumps(answers)))


if __name__ == "__main__":
    main()
