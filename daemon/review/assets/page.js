// Starts the other scripts, and adds the keys. The server makes all the HTML.
import { followNews } from "./live.js";
import { followLogs } from "./logs.js";
import { restoreTyping } from "./notes.js";
import { tell } from "./forms.js";

const search = document.querySelector("#search");

// moveFrom goes to another line of the same file. Escape leaves the lines.
function moveFrom(line, event) {
  const file = line.closest("[data-file]");
  const lines = [...file.querySelectorAll("button.line")];
  const steps = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: 20, PageUp: -20, End: lines.length, Home: -lines.length };
  if (event.key === "Escape") file.querySelector("[data-lines]").focus();
  if (!Object.hasOwn(steps, event.key)) return;
  event.preventDefault();
  const index = lines.indexOf(line) + steps[event.key];
  lines[Math.max(0, Math.min(lines.length - 1, index))].focus();
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea");
  if (event.key === "Escape") tell("");
  if (event.target.matches("button.line")) moveFrom(event.target, event);
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && isTyping) {
    (event.target.form ?? document.querySelector("#drafts")).requestSubmit();
  } else if (event.key === "/" && !isTyping) {
    event.preventDefault();
    search?.focus();
  }
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-lines]")) target.parentElement.querySelector("button.line")?.focus();
  if (target.hash && target.hash === location.hash) unfoldTarget();
});

// A line of code has a number but no name, which would make a large diff slow to send.
document.addEventListener("focusin", ({ target }) => {
  if (target.matches(".row > .line")) target.ariaLabel = `Note on line ${target.dataset.old ?? target.dataset.line}: ${target.parentElement.textContent}`;
});

function unfoldTarget() {
  const target = document.querySelector(":target");
  const folded = target?.closest("details:not([open])");
  if (!folded) return;
  folded.open = true;
  target.scrollIntoView();
}
addEventListener("hashchange", unfoldTarget);
addEventListener("load", unfoldTarget);

if (search) search.value = new URLSearchParams(location.search).get("q") ?? "";
restoreTyping();
followLogs();
followNews();
