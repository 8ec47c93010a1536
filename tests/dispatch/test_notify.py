"""What is posted to `notify_url` is signed as Standard Webhooks."""

import hmac
from base64 import b64encode

import pytest
from standardwebhooks import Webhook

from dryline.errors import BadInput
from dryline.runs.notify import notify
from tests.dispatch.rig import SECRET, team_of

KEY = "whsec_" + b64encode(b"a fictional key of 24 b.").decode()


@pytest.fixture
def tell(deps, dispatcher):
    def tell(**changes):
        deps.teams.save(team_of(dispatcher, **{"notify_url": dispatcher.url} | changes))
        notify(deps, "Run Refused", {"team": "acme", "reason": "café"})
        return dispatcher.requests[-1]

    return tell


def test_a_receiver_can_verify_it_and_tell_a_retry(tell):
    first, again = tell(notify_secret=KEY), tell(notify_secret=KEY)

    assert Webhook(KEY).verify(first.body, first.headers)["reason"] == "café"
    assert first.headers["webhook-id"] == again.headers["webhook-id"]


def test_by_default_the_webhook_secret_signs(tell):
    seen = tell()

    signed = f"{seen.headers['webhook-id']}.{seen.headers['webhook-timestamp']}.".encode() + seen.body
    assert (
        seen.headers["webhook-signature"] == f"v1,{b64encode(hmac.digest(SECRET.encode(), signed, 'sha256')).decode()}"
    )


def test_a_key_that_is_not_base64_is_named(tell):
    with pytest.raises(BadInput, match="must have base64"):
        tell(notify_secret="whsec_a")


def test_the_whole_address_can_be_a_secret(tell, dispatcher, monkeypatch):
    monkeypatch.setenv("CHAT", f"{dispatcher.url}/services/T1?a=b")

    assert (tell(notify_url="${CHAT}").path, dispatcher.requests[0].query) == ("/services/T1", "a=b")
