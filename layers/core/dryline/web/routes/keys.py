"""Keys."""

from dryline.web.operations import keys
from dryline.web.router import Route

ROUTES = [
    Route("GET", "/me", keys.get_own_key),
    Route("GET", "/keys", keys.list_keys),
    Route("POST", "/keys", keys.create_key, 201),
    Route("DELETE", "/keys/{key}", keys.revoke_key),
]
