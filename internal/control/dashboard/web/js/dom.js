// Views describe elements, and patch brings the page in line. An element that stays keeps its focus and scroll.
// Strings only ever become text nodes or attribute values.

/** @typedef {{name: string, props: Props, children: (View | string)[]}} View */
/** @typedef {View | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */

/**
 * Attributes and on… handlers. Beside those, key tells siblings apart, vars sets CSS variables,
 * and unmanaged leaves the element's children to other code.
 * @typedef {Record<string, any>} Props
 */

/**
 * @param {string} name a tag with its fixed classes, such as "div.card"
 * @param {Props | null} [props]
 * @param {...Child} children
 * @returns {View}
 */
export function h(name, props, ...children) {
  return { name, props: props ?? {}, children: flatten(children) };
}

/** @param {Child[]} children @returns {(View | string)[]} */
function flatten(children) {
  return children.flat(2).flatMap((child) => (child || child === 0 ? [typeof child === 'number' ? String(child) : child] : []));
}

/** @type {WeakMap<Node, {key: string, props: Props}>} */
const drawn = new WeakMap();

/** @param {Element} parent @param {...Child} children */
export function patch(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, flatten(children));
  // Moving an element among its siblings blurs it.
  if (focused instanceof HTMLElement && focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** @param {Element} parent @param {(View | string)[]} views */
function patchChildren(parent, views) {
  const old = new Map([...parent.childNodes].map((node) => [drawn.get(node)?.key, node]));
  /** @type {Map<string, number>} */
  const seen = new Map();
  const nodes = views.map((view) => {
    const kind = typeof view === 'string' ? '' : `${view.name} ${view.props.key ?? ''}`;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    const key = `${seen.get(kind)} ${kind}`;
    const node = old.get(key) ?? create(parent, view);
    old.delete(key);
    if (typeof view !== 'string') update(/** @type {HTMLElement} */ (node), view);
    else if (node.nodeValue !== view) node.nodeValue = view;
    drawn.set(node, { key, props: typeof view === 'string' ? {} : view.props });
    return node;
  });
  for (const node of old.values()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {Element} parent @param {View | string} view @returns {ChildNode} */
function create(parent, view) {
  if (typeof view === 'string') return document.createTextNode(view);
  const [tag] = view.name.split('.');
  return document.createElementNS(tag === 'svg' ? 'http://www.w3.org/2000/svg' : parent.namespaceURI, tag);
}

/** @param {HTMLElement} element @param {View} view */
function update(element, { name, props, children }) {
  const classes = [...name.split('.').slice(1), props.class].flat().filter(Boolean).join(' ');
  for (const [prop, value] of Object.entries({ ...absent(drawn.get(element)?.props), ...props, class: classes || undefined })) {
    if (prop.startsWith('on') || prop === 'value') {
      if (Reflect.get(element, prop) !== value) Reflect.set(element, prop, value);
    } else if (prop === 'vars') {
      for (const [variable, text] of Object.entries(value ?? {})) element.style.setProperty(`--${variable}`, text);
    } else if (prop !== 'key' && prop !== 'unmanaged') {
      setAttribute(element, prop, value);
    }
  }
  if (!props.unmanaged) patchChildren(element, children);
}

/** @param {Props} [props] @returns {Props} */
function absent(props = {}) {
  return Object.fromEntries(Object.keys(props).map((prop) => [prop, undefined]));
}

/** @param {Element} element @param {string} name @param {unknown} value */
function setAttribute(element, name, value) {
  if (value === undefined || (value === false && !name.startsWith('aria-'))) element.removeAttribute(name);
  else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
}
