// Keeps the page up to date, and keeps track of what its reader has seen.
import { morph } from "./morph.js";
import { changeKey, restoreTyping } from "./notes.js";

const main = document.querySelector("main");
const lost = document.querySelector("#lost");

// seen has the digest of each part as this tab first showed it, or as its reader has since said that they have read it.
const seen = new URLSearchParams();

function noteNewParts() {
  for (const [part, digest] of new URLSearchParams(document.querySelector("#change")?.dataset.parts)) {
    if (!seen.has(part)) seen.set(part, digest);
  }
  if (seen.has(codePart)) sessionStorage.setItem(seenCodeKey, seen.get(codePart));
}

// The review has buttons for the code but does not show it, so it takes over what this tab has seen of that.
const codePart = ":code";
const seenCodeKey = `seen code ${changeKey}`;

function recallSeenCode() {
  const digest = sessionStorage.getItem(seenCodeKey);
  if (!digest || !location.pathname.endsWith("/change")) return;
  seen.set(codePart, digest);
  if (new URLSearchParams(document.querySelector("#change")?.dataset.parts).get(codePart) === digest) return;
  document.body.classList.add("sending");
  refresh().then(() => document.body.classList.remove("sending"));
}

main.addEventListener("click", async ({ target }) => {
  if (!target.dataset.seen) return;
  const box = target.closest("form");
  for (const [part, digest] of new URLSearchParams(target.dataset.seen)) seen.set(part, digest);
  await refresh();
  box.querySelector(":scope > button")?.focus();
});

export function showLost(text = "specwatch is not answering, so this page may be out of date. It goes on by itself once the service or specwatch ui runs again.") {
  lost.textContent = text;
  lost.hidden = false;
}

const boxes = () => [...main.querySelectorAll("[name=digest], [name=box]")].map((input) => input.value).join();
let settling;

// settle pauses the buttons, since a click that is on its way was meant for the old ones.
function settle() {
  document.body.classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => document.body.classList.remove("settling"), 700);
}

let shownText;

function show(text) {
  const withoutStamp = text.slice(text.indexOf("<header"));
  if (withoutStamp === shownText) return;
  shownText = withoutStamp;
  const fresh = new DOMParser().parseFromString(text, "text/html");
  const boxesBefore = boxes();
  const focused = document.activeElement;
  const section = focused.closest("main section");
  morph(document.querySelector("#site"), fresh.querySelector("#site"));
  morph(main, fresh.querySelector("main"));
  restoreTyping();
  noteNewParts();
  if (document.activeElement === document.body && focused !== document.body) refocus(focused, section);
  if (boxes() !== boxesBefore) settle();
}

// refocus keeps a person at the keyboard where they were.
function refocus(...candidates) {
  const target = candidates.find((element) => element?.isConnected) ?? main;
  if (target.matches("section")) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

async function load() {
  const response = await fetch(location.href, { headers: { "Specwatch-Seen": seen } });
  const text = await response.text();
  if (!response.headers.get("Content-Type").startsWith("text/html")) return showLost(text);
  lost.hidden = true;
  show(text);
}

let latest = Promise.resolve();
let isWaiting = false;

// refresh loads the page again after any load that is under way. Calls that come meanwhile share one load.
export function refresh() {
  if (isWaiting) return latest;
  isWaiting = true;
  latest = latest.then(() => {
    isWaiting = false;
    return load().catch(() => showLost());
  });
  return latest;
}

let source;
let heard = document.body.dataset.stamp;

// A browser allows few connections to one host, so a hidden tab gives up its own.
function listen() {
  source?.close();
  if (document.hidden) return;
  source = new EventSource("../../news");
  source.onerror = () => {
    source.close();
    refresh(); // which says what is wrong
    setTimeout(listen, 1000);
  };
  source.onmessage = ({ data }) => {
    if (data !== heard || !lost.hidden) refresh();
    heard = data;
  };
}

export function followNews() {
  recallSeenCode();
  noteNewParts();
  document.addEventListener("visibilitychange", listen);
  addEventListener("pagehide", () => source?.close());
  addEventListener("pageshow", ({ persisted }) => persisted && listen());
  listen();
}
