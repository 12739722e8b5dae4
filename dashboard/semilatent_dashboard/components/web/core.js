// Draws the blocks that blocks.py describes. Text only ever goes into text nodes, never into HTML.

const BLOCKS = {};

function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.className = classes.join(" ");
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (value == null) continue;
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

const icon = (name) => h("span.icon", { "aria-hidden": "true" }, name);

function draw(block, send) {
  if (block == null || typeof block !== "object") return block;
  const element = BLOCKS[block.type](block, (child) => draw(child, send), send);
  if (block.help) element.title = block.help;
  if (!block.action) return element;
  if (block.key) element.dataset.key = block.key;
  element.dataset.action = JSON.stringify(block.action);
  clickable(element, () => send(block.action));
  return element;
}

function clickable(element, act) {
  element.classList.add("clickable");
  element.tabIndex = 0;
  if (element.tagName === "TR") element.ariaLabel = element.cells[0].lastChild?.lastChild?.textContent ?? element.cells[0].textContent;
  else element.role = "button";
  element.onclick = (event) => {
    event.stopPropagation();
    act();
  };
  element.onkeydown = (event) => {
    if (event.target !== element || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    act();
  };
}

// A block that has not changed is left alone, so that its media plays on and its focus stays.
function update(parent, blocks, send) {
  blocks.forEach((block, place) => {
    const { ticked, ...rest } = block;
    const bare = block.kept ? { ...rest, children: [] } : rest;
    const source = JSON.stringify(bare);
    let element = parent.children[place];
    if (element?.source === source) element.tick?.(ticked);
    else {
      const old = element;
      element = Object.assign(draw({ ...bare, ticked }, send), { source });
      old ? old.replaceWith(element) : parent.append(element);
    }
    if (block.kept) update(element, block.children, send);
  });
  while (parent.children.length > blocks.length) parent.lastChild.remove();
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".root");
  root.report = setTriggerValue;
  root.keys ??= listenForKeys(new WeakRef(root));
  const focused = root.getRootNode().activeElement;
  update(root, data, (action) => {
    root.report("action", { ...action, ...changedFields(root) });
    if (action.topic || action.go || action.like || action.experiment || action.do === "open") root.getRootNode().host.closest("section")?.scrollTo(0, 0);
  });
  if (focused?.dataset.action && !focused.isConnected) { // The keyboard keeps its place in what is drawn again.
    const same = (one) => one.dataset.action === focused.dataset.action;
    [...root.querySelectorAll("[data-action]")].find(same)?.focus({ preventScroll: true });
  }
}
