// Keeps what a person types until it is sent. It is in the browser's storage, so it outlasts a reload, a restart and a closed tab.
const main = document.querySelector("main");
const bar = document.querySelector("#drafts");

export const changeName = document.querySelector("#change")?.dataset.change ?? "";
const project = location.pathname.split("/").at(-2);
export const changeKey = `${project} ${changeName}`;
const storageKey = `typed ${changeKey}`;

// What is kept is an object by ID. Each entry has a text, and a note has a phase too. One on a line also has a file, a line and a quote.
const load = () => JSON.parse(localStorage.getItem(storageKey) ?? "{}");

function edit(change) {
  const kept = load();
  change(kept);
  if (Object.keys(kept).length > 0) localStorage.setItem(storageKey, JSON.stringify(kept));
  else localStorage.removeItem(storageKey);
  showCount();
}

function unsentNotes() {
  const entries = Object.entries(load()).map(([id, entry]) => ({ id, ...entry }));
  return entries.filter((entry) => entry.phase && entry.text.trim());
}

function showCount() {
  const count = unsentNotes().length;
  bar.hidden = count === 0 || !document.querySelector("#change")?.dataset.parts;
  bar.querySelector("span").textContent = count === 1 ? "1 unsent note" : `${count} unsent notes`;
}

// notesFor gives the notes that go with a form: those of its phase or, where it is for the whole change, all.
export const notesFor = (form) => unsentNotes().filter((note) => form.dataset.whole !== undefined || note.phase === form.dataset.phase);

// forgetSent also takes back, to be edited, the notes of a revision that has been withdrawn.
export function forgetSent(form, notes) {
  edit((kept) => {
    for (const note of notes) if (kept[note.id]?.text === note.text) delete kept[note.id];
    for (const field of form.querySelectorAll("[data-kept]:not([data-phase])")) delete kept[field.id];
    if (form.dataset.returns) kept[newID()] = { phase: form.dataset.returnsTo, text: form.dataset.returns };
  });
  restoreTyping();
}

const newID = () => `draft-${crypto.randomUUID()}`;
const isDraft = (id) => id.startsWith("draft-");
const quoteOf = (line) => line.dataset.quote ?? line.parentElement.textContent.trim();
const isRemoved = (line) => line.dataset.old !== undefined;
const isInFile = (draft, file) => draft.file === file.dataset.file && draft.code === (file.dataset.code !== undefined);

const linesIn = (file) => [...file.querySelectorAll("button.line")];
const quotesAbove = (lines, line) => lines.slice(0, lines.indexOf(line)).filter((other) => !isRemoved(other)).slice(-4).map(quoteOf);

// lineOf is the line with the draft's quote that has most of the same lines above it, or else is nearest.
// The server looks for it again when the note is sent.
function lineOf(draft, file) {
  const lines = linesIn(file);
  const same = lines.filter((line) => quoteOf(line) === draft.quote && isRemoved(line) === draft.removed);
  const likeness = new Map(same.map((line) => [line, draft.above.filter((quote) => quotesAbove(lines, line).includes(quote)).length]));
  const distance = (line) => Math.abs(line.dataset.line - draft.line);
  return same.sort((a, b) => likeness.get(b) - likeness.get(a) || distance(a) - distance(b))[0];
}

// editors has the element of each note on a line, and the block that it was last put by.
const editors = new Map();

function editorFor(id) {
  if (!editors.has(id)) {
    const element = document.querySelector("#editor").content.firstElementChild.cloneNode(true);
    element.querySelector("textarea").id = id;
    element.querySelector("button").onclick = () => discard(id);
    editors.set(id, { element });
  }
  return editors.get(id);
}

function discard(id) {
  editors.get(id).line?.focus();
  edit((kept) => delete kept[id]);
  restoreTyping();
}

function place(id, draft) {
  const file = [...main.querySelectorAll("[data-file]")].find((element) => isInFile(draft, element));
  // The review shows any other note with its phase, and the code's page one whose code has gone.
  const isHome = Boolean(draft.code) === location.pathname.endsWith("/code") && document.querySelector("#change")?.dataset.parts;
  const line = file && lineOf(draft, file);
  const block = line?.closest("p, li, h1, h2, h3, h4, h5, h6, pre, table, .label, .row") ?? file?.lastElementChild
    ?? (isHome && (document.getElementById(`phase-${draft.phase}`)?.firstElementChild ?? main.querySelector("#reading > :first-child")));
  if (!block) return;
  const editor = editorFor(id);
  const where = line ? `line ${line.dataset.old ?? line.dataset.line}` : `“${draft.quote}”, which is not shown in ${draft.file} now`;
  editor.element.querySelector("span").textContent = `Your note on ${draft.file ? where : draft.phase}`;
  editor.line = line;
  if (editor.block === block && editor.element.isConnected) return;
  editor.block = block;
  if (block.matches("li")) block.insertBefore(editor.element, block.querySelector(":scope > :is(ul, ol)"));
  else block.after(editor.element);
}

// restoreTyping puts all that is kept back on the page.
export function restoreTyping() {
  // A note whose box has gone must not be sent unseen, so it gets an editor of its own.
  for (const { id, phase, text } of unsentNotes()) {
    if (isDraft(id) || document.getElementById(id) || !document.getElementById(`phase-${phase}`)) continue;
    edit((kept) => {
      delete kept[id];
      kept[newID()] = { phase, text };
    });
  }
  const kept = load();
  for (const [id, { element }] of editors) {
    if (kept[id]) continue;
    element.remove();
    editors.delete(id);
  }
  for (const [id, draft] of Object.entries(kept)) if (isDraft(id)) place(id, draft);
  for (const field of main.querySelectorAll("[data-kept], .draft textarea")) {
    const text = kept[field.id]?.text ?? "";
    if (field.value !== text) field.value = text;
  }
  showCount();
}

function beginNote(line) {
  const scope = line.closest("[data-file]");
  const { file, phase, code } = scope.dataset;
  const where = { line: Number(line.dataset.line), quote: quoteOf(line), above: quotesAbove(linesIn(scope), line), removed: isRemoved(line) };
  const begun = [...editors].find(([, editor]) => editor.line === line);
  const id = begun?.[0] ?? newID();
  edit((kept) => {
    kept[id] ??= { phase, file, code: code !== undefined, ...where, text: "" };
  });
  restoreTyping();
  document.getElementById(id).focus();
}

main.addEventListener("click", ({ target }) => target.matches("button.line") && beginNote(target));

main.addEventListener("input", ({ target }) => {
  if (!target.matches("[data-kept], .draft textarea")) return;
  edit((kept) => (kept[target.id] = { phase: target.dataset.phase, ...kept[target.id], text: target.value }));
});

main.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape" || !editors.has(target.id)) return;
  if (target.value.trim()) editors.get(target.id).line?.focus();
  else discard(target.id);
});

addEventListener("storage", restoreTyping);
