"""Which files of an earlier result may be replaced: never an input, a stranger's file, or one that was edited."""

import filecmp
import logging
import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from pathlib import Path

from sameas.errors import InputError
from sameas.files.manifest import MANIFEST, changed_files, checksum, read_manifest, recorded_checksums, result_files
from sameas.files.private import make_work_folder, seal

ENTITIES_FILE = "entities.csv"  # only `resolve` writes it


def files_to_replace(folder: Path, names: Collection[str], inputs: Sequence[Path], *, adding: bool) -> set[str]:
    """The files of the earlier result that give way to these `names`. Raises `InputError` if anything would be lost.

    When `adding` to a result, its other files stay, and so do the entries of run.json.
    """
    manifest = read_manifest(folder)
    ours = result_files(folder, manifest)
    way_out = "" if adding else ", or choose another --out"
    if not adding and (runs := manifest.get("store", {}).get("runs", 0)) > 1 and ENTITIES_FILE not in names:
        raise InputError(
            f"{folder} holds entity ids that have been kept through {runs} runs, and they would be lost. "
            "Choose another --out."
        )
    for name in sorted({*ours, *names, MANIFEST}):
        target = folder / name
        if target.exists() and any(_holds(target, source) for source in inputs):
            if name in names or name == MANIFEST:
                raise InputError(f"{target} is an input, and the result would replace it. Move it{way_out}.")
            ours.discard(name)
        elif name not in ours and os.path.lexists(target):
            raise InputError(f"{target} exists and is not part of a sameas result. Move it{way_out}.")
    if adding:
        ours &= set(names) - {MANIFEST}
    changed = [name for name in changed_files(folder, manifest, ours) if not _is_copied(folder / name, inputs)]
    if changed:
        paths, (has, it) = (folder / name for name in changed), ("has", "it") if len(changed) == 1 else ("have", "them")
        advice = f"Rename, move or delete {it}{way_out}."
        if MANIFEST in changed:
            advice = "Move or delete the whole result, or choose another --out."
        elif "links.csv" in changed:
            advice += " To use answers that were typed into links.csv, give the renamed file as --labels."
        raise InputError(
            f"{', '.join(map(str, paths))} {has} changed since sameas wrote {it}, and would be lost. {advice}"
        )
    return ours


def keep_unverified(folder: Path, names: Collection[str], written: Mapping[str, str], work: Path) -> None:
    """Copy those of these files that have no checksum, and so may have been edited, to a new subfolder.

    There is no need for one that is `written` again with the same checksum, or for the program's own Parquet files.
    """
    manifest = read_manifest(folder)
    unverified = [
        name
        for name in sorted(set(names) - recorded_checksums(manifest).keys())
        if not name.endswith(".parquet") or name in manifest.get("tables", ())
        if written.get(name) != checksum(folder / name)
    ]
    if not unverified:
        return
    make_work_folder(copies := work / "kept")
    for name in unverified:
        shutil.copy2(folder / name, copies / name)
    seal(copies)
    kept = copies.rename(next(path for n in count(1) if not os.path.lexists(path := folder / f"earlier-{n}")))
    logging.getLogger("sameas").warning(
        "An older sameas wrote %s with no checksums, so edits cannot be ruled out. Copies are kept in %s. "
        "Delete that folder if you changed none of them.",
        ", ".join(unverified),
        kept,
    )


def _holds(target: Path, source: Path) -> bool:
    return source.exists() and any(map(target.samefile, (source, *source.resolve().parents)))


def _is_copied(file: Path, inputs: Sequence[Path]) -> bool:
    """Whether an input has the same bytes, as the copy of an edited links.csv does that is given as labels."""
    return any(source.is_file() and filecmp.cmp(file, source, shallow=False) for source in inputs)
