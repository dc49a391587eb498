"""Settings that device management leaves outside a host's own folders, on macOS and Windows."""

import plistlib
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.parsers.expat import ExpatError

from mcp_here.errors import HereError
from mcp_here.hosts.config.changes import Table
from mcp_here.hosts.config.file import ConfigFile
from mcp_here.nested import obj

PREFERENCES = Path("/Library/Managed Preferences")


def preferences(domain: str) -> Iterator[tuple[Path, Table]]:
    """What macOS's configuration profiles say: this user's, then the device's."""
    for folder in PREFERENCES / Path.home().name, PREFERENCES:
        file = ConfigFile.read(folder / f"{domain}.plist")
        if file.content is not None:
            try:
                yield file.path, obj(plistlib.loads(file.content))
            except (ValueError, ExpatError):
                raise file.fault("line 1: expected a property list") from None


def registry(hive: str, key: str, name: str) -> ConfigFile:
    """A value in Windows' registry that holds JSON, as if it were a file."""
    path, content = Path(hive, key, name), None
    if sys.platform == "win32":
        import winreg

        try:
            with winreg.OpenKey(getattr(winreg, hive), key) as opened:
                content = str(winreg.QueryValueEx(opened, name)[0]).encode()
        except FileNotFoundError:
            pass
        except OSError as error:
            fix = "Ask your administrator to let you read it."
            raise HereError(f"Cannot read {path}: {error.strerror}.", fix) from error
    return ConfigFile(path, content)
