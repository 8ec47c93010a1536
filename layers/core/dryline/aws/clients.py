"""AWS clients, each made on first use."""

from threading import Lock
from typing import Any

from botocore.config import Config
from botocore.session import Session

# A tool call must be answered within the vendor's 20 s, even when the store is slow.
_CONFIG = Config(
    connect_timeout=1, read_timeout=3, retries={"mode": "standard", "total_max_attempts": 3}, max_pool_connections=50
)
_DENIALS = ("AccessDenied", "AccessDeniedException")


def _record_denial(parsed: dict[str, Any], model: Any, **ignored: Any) -> None:
    """Log a request that AWS denied, since a worker turns most failures into a trial's error, which no log shows."""
    if (code := parsed.get("Error", {}).get("Code")) in _DENIALS:
        from dryline.aws.telemetry import record  # A request that goes well does not pay for importing Powertools.

        record("access-denied", {"operation": f"{model.service_model.service_name}:{model.name}", "code": code})


class Clients:
    def __init__(self, session: Session | None = None, endpoint: str | None = None, config: Config = _CONFIG) -> None:
        self._config = config
        self._endpoint = endpoint
        self._session: Any = session or Session()
        self._made: dict[str, Any] = {}
        self._lock = Lock()

    def __getitem__(self, service: str) -> Any:
        with self._lock:  # Clients may be shared between threads; the session that makes them may not.
            if service not in self._made:
                self._made[service] = self._session.create_client(
                    service, endpoint_url=self._endpoint, config=self._config
                )
                self._made[service].meta.events.register("after-call", _record_denial)
            return self._made[service]
