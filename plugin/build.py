"""Build dist/geogrid_qgis.zip for QGIS's "Install from ZIP": the plug-in, with geogrid's wheel.

python plugin/build.py [FOLDER]
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

SOURCE = Path(__file__).parent / "geogrid_qgis"
ROOT = SOURCE.parents[1]


def build(folder: Path) -> Path:
    """Write the zip file in a folder."""
    folder.mkdir(exist_ok=True)
    target = folder / f"{SOURCE.name}.zip"
    with TemporaryDirectory() as scratch, ZipFile(target, "w", ZIP_DEFLATED) as archive:
        wheel = ["wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, str(ROOT)]
        subprocess.run([sys.executable, "-m", "pip", *wheel], check=True)
        files = [*SOURCE.glob("*.py"), SOURCE / "options.json", SOURCE / "metadata.txt"]
        for file in sorted([*files, ROOT / "LICENSE", *Path(scratch).glob("*.whl")]):
            archive.write(file, f"{SOURCE.name}/{file.name}")
    return target


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"))
