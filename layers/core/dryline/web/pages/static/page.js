// Every page works without this. It keeps progress fresh, and warns before unsaved edits are left behind.
"use strict";

const LONGEST_PAUSE_MS = 3000;

async function follow(live, pause) {
  await new Promise((resolve) => setTimeout(resolve, pause));
  const reply = document.hidden ? null : await fetch(location.href).catch(() => null);
  if (reply && reply.status < 500 && reply.status !== 429) {
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("[data-live]");
    if (!fresh) return location.reload();
    if (!fresh.isEqualNode(live)) live.replaceChildren(...fresh.childNodes);
  }
  follow(live, Math.min(pause * 1.5, LONGEST_PAUSE_MS));
}

function guard(form) {
  form.addEventListener("input", () => (form.dataset.editing = "unsaved"));
  form.addEventListener("submit", () => (form.dataset.editing = ""));
  addEventListener("beforeunload", (event) => form.dataset.editing && event.preventDefault());
}

document.querySelectorAll("[data-live]").forEach((live) => follow(live, 250));
document.querySelectorAll("[data-editing]").forEach(guard);
