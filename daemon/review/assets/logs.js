// Follows the logs that are unfolded. Text is only ever added, so nothing moves under the reader, and a selection stays.

// At most this much is shown unasked, since a browser cannot lay out a log of any length.
const mostAtOnce = 4 << 20;

// states has, for each log's element, its file, the next byte to read and how far it may be read.
const states = new WeakMap();

function stateOf(log) {
  if (states.get(log)?.file !== log.dataset.log) {
    log.replaceChildren();
    states.set(log, { file: log.dataset.log, next: 0, limit: mostAtOnce });
  }
  return states.get(log);
}

function add(log, tag, text) {
  const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
  const selection = getSelection();
  const isSelecting = !selection.isCollapsed && log.contains(selection.anchorNode);
  const element = document.createElement(tag);
  element.dataset.own = "";
  element.textContent = text;
  log.append(element);
  if (isAtEnd && !isSelecting) log.scrollTop = log.scrollHeight;
  return element;
}

function offerMore(log, state) {
  state.offer = add(log, "button", "The log goes on. Show more");
  state.offer.onclick = () => {
    state.offer.remove();
    state.offer = null;
    state.limit += mostAtOnce;
  };
}

async function readOn(log) {
  const state = stateOf(log);
  for (let hasMore = !state.offer; hasMore; ) {
    if (state.next >= state.limit) return offerMore(log, state);
    const response = await fetch(`log?${new URLSearchParams({ file: state.file, from: state.next })}`);
    const text = await response.text();
    if (!response.ok) {
      state.trouble ??= add(log, "i", text);
      return;
    }
    state.trouble?.remove();
    if (text) add(log, "span", text);
    state.next = Number(response.headers.get("Specwatch-Next"));
    hasMore = response.headers.get("Specwatch-More") === "true";
  }
}

export async function followLogs() {
  const logs = document.hidden ? [] : document.querySelectorAll("details[open] > .log");
  await Promise.allSettled([...logs].map(readOn)); // the page says so itself if the server has gone
  setTimeout(followLogs, 400);
}
