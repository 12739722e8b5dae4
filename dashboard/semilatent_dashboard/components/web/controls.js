// Buttons, fields and decks of items, for pages on which people decide. Each may have a key.

const PATIENCE = 5000; // Milliseconds for which a decision that got no answer holds up the next.
const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→" };
const hint = (key) => key && h("kbd", { "aria-hidden": "true" }, KEY_NAMES[key] ?? key.toUpperCase());

// Nobody decides on an entry that they have not seen: each `turn` takes one press.
let pressed = -Infinity;
BLOCKS.turn = ({ number }) => {
  pressed = -Infinity;
  return h("span.hidden", { "data-turn": number });
};

BLOCKS.button = ({ text, sign, key, does, mark, colour, is_on }, draw, send) => {
  const press = (event) => {
    event.stopPropagation();
    if (mark != null) return element.closest(".asking").mark(element.closest(".card"), mark);
    if (performance.now() - pressed < PATIENCE) return;
    pressed = performance.now();
    element.getRootNode().querySelector("input:focus")?.blur();
    send(does);
  };
  const properties = { "--colour": colour, "data-key": key, "data-mark": mark, "aria-keyshortcuts": key, "aria-pressed": is_on, onclick: press };
  const element = h("button.button", properties, sign && icon(sign), h("span", null, text), hint(key));
  element.onmousedown = (event) => event.preventDefault(); // A field that lost the focus would save, and move the button.
  return element;
};

// Enter sends a field, or leaving it if it `saves`. One with a `name` goes with every action.
BLOCKS.field = ({ label, value, name, key, does, most, saves }, draw, send) => {
  const input = h("input", { value, placeholder: label, maxlength: most, "aria-label": label, "data-key": key, "data-name": name, autocomplete: "off" });
  input.changed = () => (input.value === input.defaultValue ? undefined : input.value);
  input.onkeydown = (event) => {
    event.stopPropagation(); // Streamlit has keys of its own, and cannot see that this is a field.
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    if (event.key === "Escape") input.value = input.defaultValue;
    else if (!saves) send({ ...does, value: input.value });
    input.blur();
  };
  input.onchange = () => saves && pressed === -Infinity && send(does);
  return h("label.field", null, input, hint(key));
};

BLOCKS.menu = ({ label, options, key, does }, draw, send) => {
  const choices = options.map(([value, text]) => h("option", { value }, text));
  const select = h("select", { "aria-label": label, "data-key": key }, h("option", { value: "" }, label), choices);
  select.onkeydown = (event) => {
    event.stopPropagation();
    if (!select.showPicker || event.ctrlKey || event.metaKey || !/^(\S|Arrow.+|Page.+|Home|End)$/.test(event.key)) return;
    event.preventDefault(); // On a closed list, these keys would choose, and so decide, unseen.
    select.showPicker();
  };
  select.onchange = () => {
    if (select.value) send({ ...does, value: select.value });
    select.value = "";
    select.blur();
  };
  return h("label.field", null, select, hint(key));
};

// Items to judge, with the chosen one playing beside them. Every action carries all the marks.
BLOCKS.asking = ({ items, width, ticked }, draw, send) => {
  let marks, version, chosen;
  const cards = items.map(({ face }, place) => Object.assign(draw(face), { onclick: () => choose(place, true) }));
  cards.forEach((card, place) => card.addEventListener("focusin", () => place === chosen || choose(place, true)));
  const detail = h(".card");
  const step = (key, by) => h("span.hidden", { "data-key": key, onclick: () => choose((chosen + by + cards.length) % cards.length, true) });
  const element = h(".asking.split", { "data-name": "marks" }, h(".grid", { "--width": `${width}px` }, cards), detail, step("ArrowLeft", -1), step("ArrowRight", 1));
  function choose(place, autoplay) {
    chosen = place;
    cards.forEach((card, other) => card.classList.toggle("chosen", other === place));
    detail.querySelectorAll("video, audio").forEach(discard);
    detail.replaceChildren(...items[place].detail.map((block) => draw({ ...block, autoplay })));
  }
  const paint = () =>
    cards.forEach((card, place) =>
      card.querySelectorAll("[data-mark]").forEach((button) => button.setAttribute("aria-pressed", button.dataset.mark === String(marks[items[place].id]))),
    );
  element.changed = () => marks;
  element.mark = (card, mark) => {
    const place = cards.indexOf(card);
    marks = { ...marks, [items[place].id]: mark };
    paint();
    send({ do: "mark" });
    if (place + 1 < cards.length) choose(place + 1, true);
  };
  element.tick = ({ given, picks }) => {
    if (picks === version) return; // Only an echo of the clicks here.
    [marks, version] = [given, picks];
    paint();
  };
  element.tick(ticked);
  choose(0, false);
  return element;
};

function changedFields(root) {
  const entries = [...root.querySelectorAll("[data-name]")].map((field) => [field.dataset.name, field.changed()]);
  return entries.length ? { fields: Object.fromEntries(entries.filter(([, value]) => value !== undefined)) } : {};
}

// A dialog keeps the focus among the controls that it sees, and it cannot see into the blocks.
function tabWithin(dialog, root, event) {
  const stops = [dialog, root].flatMap((part) => [...part.querySelectorAll("button, input, select, [tabindex='0']")]);
  const place = stops.indexOf(event.composedPath()[0]);
  stops.at((place + (event.shiftKey ? -1 : 1)) % stops.length).focus();
}

// The reference is weak, or the window would keep every page that was ever drawn.
function listenForKeys(reference) {
  const press = (event) => {
    const root = reference.deref();
    if (!root?.isConnected) return removeEventListener("keydown", press, true);
    const dialog = [...document.querySelectorAll("[role=dialog]")].findLast((one) => one.checkVisibility());
    if (dialog && !dialog.contains(root.getRootNode().host)) return; // Nobody decides on what is covered.
    const [focus] = event.composedPath();
    const isTab = dialog && event.key === "Tab";
    const isTaken = focus.matches?.("input, select, textarea") || (focus.role === "tab" && event.key.startsWith("Arrow"));
    if (!isTab && (isTaken || event.repeat || event.ctrlKey || event.metaKey || event.altKey)) return;
    const target = [...root.querySelectorAll("[data-key]")].find(
      (one) => one.dataset.key.toLowerCase() === event.key.toLowerCase() && !one.closest(".asking .grid > :not(.chosen)"),
    );
    if (!isTab && !target) return;
    event.preventDefault();
    event.stopPropagation();
    if (isTab) return tabWithin(dialog, root, event);
    if (!target.matches("input, select")) return target.click();
    target.focus();
    target.matches("input") ? target.select() : target.showPicker?.();
  };
  addEventListener("keydown", press, true);
  return press;
}
