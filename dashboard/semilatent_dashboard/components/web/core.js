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
  if (block.action) clickable(element, () => send(block.action));
  return element;
}

function clickable(element, act) {
  element.classList.add("clickable");
  element.tabIndex = 0;
  if (element.tagName !== "TR") element.setAttribute("role", "button");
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

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".root");
  root.report = setTriggerValue;
  const send = (action) => {
    root.report("action", action);
    if (action.topic) root.getRootNode().host.closest("section")?.scrollTo(0, 0);
  };
  // A block that has not changed is left alone, so that its media plays on and its focus stays.
  data.forEach((block, place) => {
    const { ticked, ...rest } = block;
    const source = JSON.stringify(rest);
    const old = root.children[place];
    if (old?.source === source) return old.tick?.(ticked);
    const element = Object.assign(draw(block, send), { source });
    old ? old.replaceWith(element) : root.append(element);
  });
  while (root.children.length > data.length) root.lastChild.remove();
}
