// Every page works without this. It keeps progress fresh, guards unsaved edits, and offers names to pick.
"use strict";

const LONGEST_PAUSE_MS = 3000;
const LARGEST_FILE = 4000000;
const MOST_PICKS = 12;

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

// The bar is always in sight, but many Tabs from the field that is being typed in.
function saveByKey(button) {
  const hint = button.parentElement.querySelector(".shortcut");
  hint.hidden = !matchMedia("(pointer: fine)").matches;
  if (navigator.platform.startsWith("Mac")) hint.textContent = hint.textContent.replace("Ctrl+", "⌘");
  addEventListener("keydown", (event) => {
    if (event.key?.toLowerCase() !== "s" || !(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey) return;
    event.preventDefault();
    button.click();
  });
}

function limitSize(input) {
  input.addEventListener("change", () => {
    const isTooLarge = [...input.files].some((file) => file.size > LARGEST_FILE);
    input.setCustomValidity(isTooLarge ? "This file is larger than 4 MB. Choose a smaller one." : "");
  });
}

// Tags and cases have commas between them. Arguments have a line each, and depend on the row's tool.
function offerPicks(field) {
  const areArguments = field.dataset.pick === "arguments";
  const picks = Object.assign(document.createElement("div"), { className: "picks" });

  function show() {
    const choices = JSON.parse(field.form.dataset.choices)[field.dataset.pick];
    const names = areArguments ? choices[field.closest(".row").querySelector('[name$=".tool"]').value] : choices;
    const parts = field.value.split(areArguments ? "\n" : ",").map((part) => part.trim());
    const begun = (areArguments ? !parts.at(-1).includes(":") : !names.includes(parts.at(-1))) ? parts.pop() : "";
    const taken = parts.map((part) => (areArguments ? part.split(":")[0] : part));
    const left = (names || []).filter((name) => !taken.includes(name) && name.toLowerCase().includes(begun.toLowerCase()));
    picks.replaceChildren(...left.slice(0, MOST_PICKS).map((name) => {
      const button = Object.assign(document.createElement("button"), { type: "button", textContent: `+ ${name}` });
      button.addEventListener("click", () => {
        field.value = [...parts.filter(Boolean), areArguments ? `${name}: ` : name].join(areArguments ? "\n" : ", ");
        field.dispatchEvent(new Event("input", { bubbles: true }));
        field.focus();
      });
      return button;
    }));
  }

  field.after(picks);
  field.addEventListener("focus", show);
  field.addEventListener("input", show);
}

// A page that answered a form becomes a plain visit, so that Back does not ask to send the form again.
if (!document.querySelector(".sign-in")) history.replaceState(null, "", location.href);
document.querySelectorAll("input[type=file]").forEach(limitSize);
document.querySelectorAll("[data-pick]").forEach(offerPicks);
document.querySelector(".row[autofocus] :is(input:not([type=hidden]), textarea, select)")?.focus();
document.querySelectorAll("[data-live]").forEach((live) => follow(live, 250));
document.querySelectorAll("[data-editing]").forEach(guard);
document.querySelectorAll("#save").forEach(saveByKey);
