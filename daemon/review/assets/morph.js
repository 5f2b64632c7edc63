// An element with data-own was made by a script, and stays where it is.
const isOwn = (node) => node.dataset?.own !== undefined;
const areAlike = (a, b) => a.nodeName === b.nodeName && a.id === b.id;

function nextFrom(node) {
  while (node && isOwn(node)) node = node.nextSibling;
  return node;
}

function morphAttributes(old, fresh) {
  if (old.dataset.unfolded === "false" && fresh.dataset.unfolded === "true") old.open = true;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

// morph changes only what differs, which keeps the focus, the selection and what is folded.
export function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.data = fresh.data;
    return;
  }
  morphAttributes(old, fresh);
  const named = new Map([...old.children].filter((child) => child.id).map((child) => [child.id, child]));
  let next = nextFrom(old.firstChild);
  const dropUntil = (end) => {
    while (next && next !== end) {
      const gone = next;
      next = nextFrom(next.nextSibling);
      gone.remove();
    }
  };
  for (const child of [...fresh.childNodes]) {
    const kept = named.get(child.id);
    named.delete(child.id);
    if (kept?.parentNode === old) dropUntil(kept);
    if (next && areAlike(next, child)) {
      morph(next, child);
      next = nextFrom(next.nextSibling);
    } else {
      old.insertBefore(child, next);
    }
  }
  dropUntil(null);
}
