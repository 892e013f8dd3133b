"""What run.json says of the files beside it: which of them belong to the result, and their checksums."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sameas.runtime.threads import each

MANIFEST, CHECKSUMS = "run.json", "checksums"
type Manifest = dict[str, Any]


def read_manifest(folder: Path) -> Manifest:
    """The contents of run.json. Empty if the folder holds no result."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except FileNotFoundError, IsADirectoryError, ValueError:
        return {}
    match manifest:
        case {"program": "sameas", "files": list()}:
            return dict(manifest)
    return {}


def result_files(folder: Path, manifest: Manifest) -> set[str]:
    """The names of the manifest's files that are still in the folder."""
    listed = [*manifest["files"], MANIFEST] if manifest else []
    return {
        path.name
        for path in folder.iterdir()
        if path.name in listed and (path.is_file() or (path.suffix == ".parquet" and path.is_dir()))
    }


def checksum(path: Path) -> str:
    """The SHA-256 of a file, or of the names and checksums of a folder's files."""
    if path.is_dir():
        return _json_checksum({part.name: checksum(part) for part in path.iterdir() if not part.name.startswith(".")})
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def recorded_checksums(manifest: Manifest) -> dict[str, str]:
    """The checksum of each file, as run.json lists them. Empty for a result of version 0.3.0 or earlier."""
    recorded = manifest.get(CHECKSUMS)
    return recorded if isinstance(recorded, dict) else {}


def with_checksums(manifest: Manifest, checksums: Mapping[str, str]) -> Manifest:
    """The manifest with these checksums of its files. Its own, of its other entries, is added unless it is given."""
    return manifest | {CHECKSUMS: {MANIFEST: _own_checksum(manifest)} | dict(checksums)}


def changed_files(folder: Path, manifest: Manifest, names: Iterable[str]) -> list[str]:
    """Those of these files that have a checksum in the manifest, and no longer fit it."""
    recorded = recorded_checksums(manifest)
    known = sorted(recorded.keys() & names)
    found = each(lambda name: _own_checksum(manifest) if name == MANIFEST else checksum(folder / name), known)
    return [name for name, now in zip(known, found, strict=True) if now != recorded[name]]


def _own_checksum(manifest: Manifest) -> str:
    return _json_checksum({key: value for key, value in manifest.items() if key != CHECKSUMS})


def _json_checksum(document: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def write_json(path: Path, document: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(document, indent=1, allow_nan=False) + "\n", encoding="utf-8")
