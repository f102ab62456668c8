"""A saved classifier: its examples' classes and features, as safetensors. It holds no picture or path."""

import json
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from ecpn_jax.classes import class_name
from ecpn_jax.classifying.classifier import Lesson
from ecpn_jax.classifying.feature_store import as_stored
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import write_whole
from ecpn_jax.layout import CLASSIFIER

FORMAT_VERSION = 1

_HEADER = "ecpn-jax classifier"


def save_lessons(lessons: list[Lesson], path: Path) -> None:
    arrays, entries = dict[str, np.ndarray](), []
    for number, (picture, ids, names, areas, features, is_borrowed) in enumerate(lessons):
        arrays |= {f"{number}/ids": ids, f"{number}/areas": areas.astype(float)}
        arrays |= {f"{number}/features/{name}": as_stored(block) for name, block in features.items()}
        entries.append(
            {"picture": picture, "names": names.tolist(), "blocks": list(features), "borrowed": is_borrowed}
        )
    header = json.dumps({"format": FORMAT_VERSION, "lessons": entries})
    write_whole(path, safetensors.numpy.save(arrays, {_HEADER: header}))


def load_lessons(path: Path) -> list[Lesson]:
    """`path` may be the output folder that holds the file."""
    path = path / CLASSIFIER if path.is_dir() else path
    require(
        path.is_file(), f"{path}: no such file; `ecpn classify` writes it in the folder that it learns from"
    )
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})[_HEADER])
            require(
                header["format"] == FORMAT_VERSION,
                f"{path}: has format {header['format']}, which is too new; upgrade ecpn-jax",
            )
            lessons = [
                Lesson(
                    str(entry["picture"]),
                    file.get_tensor(f"{number}/ids"),
                    np.array(list(map(class_name, entry["names"]))),
                    file.get_tensor(f"{number}/areas"),
                    {
                        name: file.get_tensor(f"{number}/features/{name}").astype(np.float32)
                        for name in entry["blocks"]
                    },
                    bool(entry["borrowed"]),
                )
                for number, entry in enumerate(header["lessons"])
            ]
        if all(map(_is_whole, lessons)):
            return lessons
    except (safetensors.SafetensorError, ValueError, LookupError, TypeError, AttributeError):
        pass
    raise EcpnError(f"{path}: is damaged, or is not a classifier that `ecpn classify` wrote")


def borrowed_in(out: Path) -> list[Lesson]:
    """The examples from other folders that this one has been classified with."""
    lessons = load_lessons(out) if (out / CLASSIFIER).exists() else []
    return [lesson for lesson in lessons if lesson.is_borrowed]


def _is_whole(lesson: Lesson) -> bool:
    numbers = [lesson.areas, *lesson.features.values()]
    has_all_rows = all(len(array) == len(lesson.names) for array in (lesson.ids, *numbers))
    return has_all_rows and all(np.isfinite(array).all() for array in numbers)
