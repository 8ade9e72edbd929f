"""Unpacks packages of conda-forge into a folder. Each line of stdin has one's path and SHA-256."""

import asyncio
import hashlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

from rattler import Channel, ChannelConfig, Client
from rattler.package_streaming import download_to_path, extract


def main(prefix: str) -> None:
    mirror = os.environ.get("CONDA_CHANNEL_ALIAS")
    channel = Channel("conda-forge", ChannelConfig(mirror) if mirror else None)
    for line in sys.stdin:
        path, pinned = line.split()
        with tempfile.TemporaryDirectory(dir=os.path.dirname(prefix)) as folder:
            package, unpacked = Path(folder, os.path.basename(path)), Path(folder, "unpacked")
            asyncio.run(download_to_path(Client.default_client(), channel.base_url + path, package))
            if hashlib.sha256(package.read_bytes()).hexdigest() != pinned:
                sys.exit(f"{path} is not the file that graderd knows. Check the proxy or the mirror.")
            extract(package, unpacked)
            for part in ("bin", "lib"):
                if (unpacked / part).exists():
                    shutil.copytree(unpacked / part, Path(prefix, part), symlinks=True, dirs_exist_ok=True)


if __name__ == "__main__":
    main(sys.argv[1])
