"""Where a server's OAuth tokens are kept. Asking does not load the SDK."""

import hashlib
import shutil

from mcp_here.errors import HereError
from mcp_here.folders import state_folder
from mcp_here.proxy.http.endpoint import Endpoint


class TokenFolder:
    def __init__(self, endpoint: Endpoint) -> None:
        name = hashlib.sha256(endpoint.url.encode()).hexdigest()[:32]
        self.path = state_folder() / "oauth" / name
        # The SDK's store is no sign of a sign-in: merely looking into it creates it.
        self._mark = self.path / "signed-in"

    @property
    def signed_in(self) -> bool:
        return self._mark.exists()

    def mark_signed_in(self) -> None:
        self._mark.touch(0o600)

    def delete(self) -> None:
        try:
            shutil.rmtree(self.path)
        except FileNotFoundError:
            pass
        except OSError as error:
            raise HereError(
                f"Cannot delete {self.path}: {error.strerror}.",
                "Close the hosts that use this server, then try again.",
            ) from error
