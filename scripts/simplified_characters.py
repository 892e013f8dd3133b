"""Write each traditional Chinese character beside its simplified form, from Unicode's Unihan database.

python scripts/simplified_characters.py Unihan_Variants.txt
"""

import re
import sys
import textwrap
from pathlib import Path

from sameas.names.vocabulary import DATA

text = Path(sys.argv[1]).read_text(encoding="utf-8")
version = re.findall(r"Unicode version: (\S+)", text)[0]
# Only characters with one simplified form are taken, and only from the block that everyday text uses.
pairs = re.findall(r"(?m)^U\+([4-9][0-9A-F]{3})\tkSimplifiedVariant\tU\+([4-9][0-9A-F]{3})$", text)
lines = textwrap.wrap(" ".join(chr(int(old, 16)) + chr(int(new, 16)) for old, new in pairs), 72)
source = f"# Made by scripts/simplified_characters.py from Unihan {version}. © Unicode, Inc.; Unicode License."
(DATA / "simplified.txt").write_text("\n".join([source, *lines, ""]), encoding="utf-8")
