// Sends the forms, and says how that went.
import { refresh, showLost } from "./live.js";
import { changeName, forgetSent, notesFor } from "./notes.js";

const told = document.querySelector("#told");
const dialog = document.querySelector("#confirm");
const { classList: state } = document.body;

export function tell(text, hasFailed) {
  told.textContent = text;
  told.className = hasFailed ? "error" : "";
}

// isConfirmed asks in a dialog that starts on Cancel, so that no second click or key can answer it by chance.
function isConfirmed(warning, wording) {
  dialog.querySelector("h2").textContent = `${wording}: ${changeName}`;
  dialog.querySelector("p").textContent = warning;
  dialog.querySelector("#confirm-yes").textContent = wording;
  dialog.showModal();
  // The event "close" comes late, and could be taken for the answer to the next question.
  return new Promise((resolve) => {
    dialog.onsubmit = ({ submitter }) => resolve(submitter.value === "yes");
    dialog.oncancel = () => resolve(false);
  });
}

async function send(form, action, body, notes) {
  const response = await fetch(action, { method: "POST", body });
  if (!response.ok) {
    tell(await response.text(), true);
    return refresh();
  }
  const outcome = await response.json();
  forgetSent(form, notes);
  if (form.dataset.goesOn === undefined) {
    tell(outcome.told);
    return refresh();
  }
  sessionStorage.setItem("told", outcome.told);
  location.assign(outcome.page);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  const button = form.querySelector(":scope > button");
  if (state.contains("sending") || button.disabled) return;
  if (state.contains("settling")) return tell("The page has just changed. Look again before you decide.", true);
  // What is sent is what was on the screen at the click, whatever changes behind the dialog.
  const action = form.getAttribute("action");
  const body = new URLSearchParams(new FormData(form));
  const notes = notesFor(form);
  body.set("change", changeName);
  body.set("notes", JSON.stringify(notes));
  if (form.dataset.warning && !(await isConfirmed(form.dataset.warning, button.textContent))) return;
  state.add("sending");
  await send(form, action, body, notes).catch(() => showLost());
  state.remove("sending");
});

document.addEventListener("pointerdown", () => tell(""));
tell(sessionStorage.getItem("told") ?? "");
sessionStorage.removeItem("told");
