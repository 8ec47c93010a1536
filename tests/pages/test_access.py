"""Signing in, roles, and forms that do not come from the page."""

import time
from base64 import b64encode

import pytest

import dryline_api
from dryline.store.keys import Keys
from tests.pages.visitor import ADMIN

A = "/teams/acme/cases/a"


def test_signing_in_leads_to_the_page_that_was_asked_for(site):
    asked = site.stranger().open(A)

    wrong = asked.press("Sign in", {"_key": "wrong"})
    right = wrong.press("Sign in", {"_key": f" {ADMIN} "})

    assert (asked.status, "First" in asked.text, "This key is not known" in wrong.text) == (401, False, True)
    assert right.form()["title"] == "First"
    assert "HttpOnly; SameSite=Lax" in right.reply.history[0].headers["set-cookie"]
    assert right.reply.headers["content-security-policy"].startswith("default-src 'none'")


def test_neither_the_cookie_nor_the_store_holds_the_key(site, editor):
    [session] = site.deps.records.query("sessions")
    token = editor.client.cookies["dryline"]

    assert not any(each in token + str(session) for each in (editor.secret, editor.secret.encode().hex()))
    assert token not in str(session)


@pytest.mark.parametrize("ending", ["revoked", "signed out", "expired"])
def test_a_session_ends(site, editor, ending):
    assert editor.open(A).status == 200
    if ending == "revoked":
        Keys(site.deps.records).revoke(editor.key.id, 2)
    elif ending == "signed out":
        editor.open("/").press("Sign out")
    else:
        site.deps.clock = lambda: time.time() + 12 * 3600

    assert editor.open(A).status == 401


def test_replacing_the_first_key_ends_its_sessions(site):
    admin = site.stranger()
    admin.open("/").press("Sign in", {"_key": ADMIN})
    site.deps.environ["DRYLINE_API_KEY"] = "another"

    assert admin.open("/").status == 401


def test_what_was_typed_survives_the_end_of_a_session(site, editor):
    page = editor.open(A)
    site.deps.clock = lambda: time.time() + 12 * 3600

    page.press("Save", {"title": "Typed"}).press("Sign in", {"_key": editor.secret})

    assert site.case()["title"] == "Typed"
    assert len(list(site.deps.records.query("sessions"))) == 1


def test_a_form_needs_its_token_and_must_come_from_this_site(site, editor):
    form = editor.open(A).form() | {"title": "Changed"}

    replies = [
        editor.client.post(A, data=form | {"_token": "wrong"}),
        editor.client.post(A, data=form, headers={"sec-fetch-site": "same-site"}),
        editor.client.post("/", data={"_key": ADMIN}, headers={"origin": "https://example.com"}),
    ]

    assert ([each.status_code for each in replies], site.case()["title"]) == ([401, 403, 403], "First")


def test_roles_apply_as_in_the_api(site, editor):
    viewer = site.signed_in("viewer")
    page = viewer.open(A)

    assert "not change anything" in page.text
    assert viewer.client.post(A, data=page.forms[-1] | {"title": "Changed"}).status_code == 403
    assert (editor.open("/teams/other/cases/a").status, "other" in editor.open("/").text) == (403, False)
    assert "other" in site.signed_in("admin").open("/").text


def test_on_aws_a_session_is_secure_and_needs_no_memory(stack):
    def event(method, body=b"", cookies=()):
        context = {"domainName": "api.example.com", "http": {"method": method}}
        return {
            "rawPath": "/",
            "headers": {"x-forwarded-proto": "https"},
            "cookies": cookies,
            "requestContext": context,
            "body": b64encode(body).decode(),
            "isBase64Encoded": True,
        }

    _, secret = Keys(stack.deps.records).create("someone", "admin", None, 1)
    [cookie] = dryline_api.handle(event("POST", f"_key={secret}".encode()), stack.deps)["cookies"]
    another_instance = type(stack.deps)(stack.deps.records, stack.deps.secrets)

    assert (cookie.startswith("__Host-"), cookie.endswith("; Secure")) == (True, True)
    assert dryline_api.handle(event("GET", cookies=[cookie.partition(";")[0]]), another_instance)["statusCode"] == 200
