// A [data-roving] group is one stop for Tab, however many buttons it has. Arrows move within it.

/** @type {WeakMap<Element, Element>} */
const lastFocused = new WeakMap();

/** @param {Element} group @returns {HTMLElement[]} */
function itemsOf(group) {
  return [...group.querySelectorAll('button')];
}

/** Call after each drawing. */
export function placeTabStops() {
  for (const group of document.querySelectorAll('[data-roving]')) {
    const items = itemsOf(group);
    const stop = items.find((item) => item === lastFocused.get(group)) ?? items.find((item) => item.ariaPressed === 'true') ?? items[0];
    for (const item of items) item.tabIndex = item === stop ? 0 : -1;
  }
}

export function listenForKeys() {
  document.addEventListener('focusin', ({ target }) => {
    const group = target instanceof HTMLButtonElement && target.closest('[data-roving]');
    if (!group) return;
    lastFocused.set(group, target);
    placeTabStops();
  });
  document.addEventListener('keydown', (event) => {
    const { target } = event;
    const group = target instanceof HTMLButtonElement && target.closest('[data-roving]');
    if (!group || event.altKey || event.ctrlKey || event.metaKey) return;
    const items = itemsOf(group);
    const move = moves.get(event.key);
    if (!move) return;
    event.preventDefault();
    items[Math.max(0, Math.min(items.length - 1, items.indexOf(target) + move))].focus();
  });
}

const moves = new Map([
  ['ArrowDown', 1], ['ArrowRight', 1], ['ArrowUp', -1], ['ArrowLeft', -1],
  ['PageDown', 20], ['PageUp', -20], ['End', Infinity], ['Home', -Infinity],
]);
