// What `benchmarks.walk` checks within a page. Each check returns a list of faults, in words.

window.walk = (() => {
  const within = (root) => [...root.querySelectorAll("*")].flatMap((one) => [one, ...(one.shadowRoot ? within(one.shadowRoot) : [])]);
  const parent = (element) => element.parentElement ?? element.getRootNode().host;
  const lineage = (element) => (element ? [element, ...lineage(parent(element))] : []);
  const style = (element) => getComputedStyle(element);
  const topLayer = () => [...document.querySelectorAll("[role=dialog]")].at(-1) ?? document.body;
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  const shown = () => within(topLayer()).filter(isShown);
  const quote = (element) => `“${(element.ariaLabel || element.textContent).trim().slice(0, 40)}”`;
  const kind = (element) => element.closest("[data-testid]")?.dataset.testid ?? `${element.localName}.${element.classList[0] ?? element.parentElement.classList[0]}`;
  const fault = (what, element) => `${what}: ${kind(element)} ${quote(element)}`;
  const ICON = ".icon, [data-testid=stIconMaterial], [role=img]:not(:has(svg))";

  function boxes(node, start = 0, end = node.length) {
    const range = new Range();
    range.setStart(node, start);
    range.setEnd(node, end);
    return [...range.getClientRects()].filter((box) => box.width > 0.5);
  }

  function texts() {
    const isForReaders = (one) => style(one).overflowX !== "visible" && one.clientWidth <= 1;
    const elements = shown().filter((one) => !one.matches(`style, option, ${ICON}`));
    const nodes = elements.flatMap((one) => [...one.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE && node.data.trim()));
    return nodes.filter((node) => boxes(node).length && !lineage(node.parentElement).some(isForReaders));
  }

  function cutOff(node) {
    const element = node.parentElement;
    const own = boxes(node);
    for (const outer of lineage(element)) {
      const { overflowX, overflowY, textOverflow } = style(outer);
      if (overflowX === "visible" && !outer.matches(".card, .badge, .button, td")) continue;
      const edge = outer.getBoundingClientRect();
      const isWider = own.some((box) => box.left < edge.left - 1.5 || box.right > edge.right + 1.5);
      const isHigher = own.some((box) => box.top + box.height / 4 < edge.top || box.bottom - box.height / 4 > edge.bottom);
      if (isWider && textOverflow === "ellipsis") {
        const isExplained = lineage(element).some((one) => one.title?.includes(node.data.trim()));
        return isExplained && edge.width > 40 ? [] : [fault("Shortened, with no way to read it", element)];
      }
      if (["auto", "scroll"].includes(overflowY)) break;
      if (isWider || isHigher) return [fault("Cut off", element)];
    }
    return [];
  }

  function brokenWords(node) {
    const words = boxes(node).length > 1 ? [...node.data.matchAll(/(?<!\S)\p{L}{2,14}(?!\S)/gu)] : [];
    const isBroken = (word) => new Set(boxes(node, word.index, word.index + word[0].length).map((box) => box.top)).size > 1;
    return words.some(isBroken) ? [fault("A word is broken", node.parentElement)] : [];
  }

  // The middle of each line, as far as it is in view within whatever hides or scrolls it.
  function lines(node) {
    const element = node.parentElement;
    const turn = Math.abs(element.closest("text")?.getAttribute("transform")?.match(/rotate\((.*?),/)?.[1] ?? 0);
    if (turn % 90) return [];
    const edges = lineage(element).filter((one) => style(one).overflowX !== "visible" && !one.matches("[data-testid=stMain], :has([data-testid=stMain])"));
    return boxes(node).map((box) => {
      const all = [box, ...edges.map((one) => one.getBoundingClientRect())];
      const [left, top] = ["left", "top"].map((side) => Math.max(...all.map((one) => one[side])));
      const [right, bottom] = ["right", "bottom"].map((side) => Math.min(...all.map((one) => one[side])));
      const [x, y] = turn ? [box.width / 5, 1] : [1, box.height / 5];
      return { element, left: left + x, right: right - x, top: top + y, bottom: bottom - y };
    });
  }

  function overlaps(nodes) {
    const all = nodes.flatMap(lines).filter((one) => one.left < one.right && one.top < one.bottom);
    const meets = (one, other) => one.left < other.right && other.left < one.right && one.top < other.bottom && other.top < one.bottom;
    return all.flatMap((one, place) => {
      const other = all.slice(place + 1).find((other) => other.element !== one.element && meets(one, other));
      return other ? [`${fault("Overlapping", one.element)} and ${quote(other.element)}`] : [];
    });
  }

  function layout() {
    const scrolls = (one) => ["auto", "scroll"].includes(style(one).overflowX) && one.scrollWidth > one.clientWidth + 1;
    const nodes = texts();
    const sideways = shown().filter(scrolls).map((one) => fault("Scrolls sideways", one));
    return [...sideways, ...nodes.flatMap(cutOff), ...nodes.flatMap(brokenWords), ...overlaps(nodes)];
  }

  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

  // WCAG's relative luminance of some [colour, opacity] layers, the lowest first.
  function luminance(layers) {
    for (const [fillStyle, globalAlpha] of [["white", 1], ...layers]) Object.assign(pen, { fillStyle, globalAlpha }).fillRect(0, 0, 1, 1);
    const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map((byte) => (byte < 11 ? byte / 3294.6 : ((byte / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  }

  // A gradient counts as its first colour. As in WCAG, large text and signs need less, and what is disabled none.
  function faint({ parentElement: element, data }) {
    const family = lineage(element);
    if (family.some((one) => one.matches(":disabled, [aria-disabled=true], [data-disabled], [disabled]"))) return [];
    let opacity = 1;
    const behind = family.reverse().map(style).map((one) => {
      opacity *= one.opacity;
      return [one.backgroundImage.match(/^linear-gradient\((\w+\(.*?\))/)?.[1] ?? one.backgroundColor, opacity];
    });
    const bar = element.closest(".point")?.querySelector("path");
    if (bar) behind.push([style(bar).fill, 1]);
    const { color, fill, fontSize } = style(element);
    const shades = [behind, [...behind, [element instanceof SVGElement ? fill : color, opacity]]].map((layers) => luminance(layers) + 0.05);
    const ratio = Math.max(...shades) / Math.min(...shades);
    return ratio < (parseFloat(fontSize) >= 24 || !/[\p{L}\p{N}]/u.test(data) ? 3 : 4.5) ? [`${fault("Faint", element)} ${ratio.toFixed(1)}`] : [];
  }

  const WHOLE = "body, [data-testid=stMain], [role=dialog]";
  const reached = new Map(); // Each element, with how it looked while it had the focus
  const focused = (root = document) => (root.activeElement?.shadowRoot ? focused(root.activeElement.shadowRoot) : root.activeElement);
  const marks = (element) => {
    const near = [...lineage(element).slice(0, 5).filter((one) => !one.matches(WHOLE)), ...(element.closest("label") ?? element).querySelectorAll("*")];
    return near.map(style).map((one) => [one.outlineStyle !== "none" && one.outline, one.boxShadow, one.borderColor, one.backgroundColor]).join();
  };

  function rest() {
    const whole = topLayer().querySelector("[data-testid=stMain]") ?? topLayer();
    if (!whole.hasAttribute("tabindex")) whole.tabIndex = -1;
    whole.focus({ preventScroll: true });
    whole.scrollTo(0, 0);
  }

  function startTabbing() {
    reached.clear();
    rest();
  }

  // After each Tab: whether the focus has come to something new. If not, it is taken away.
  function tabbed() {
    const element = focused();
    if (!reached.has(element)) return Boolean(reached.set(element, marks(element)));
    rest();
    return false;
  }

  // Arrow keys move within tabs and radio groups. A player's picture and lanes repeat its controls.
  function keyboard() {
    const controls = [...reached.keys()].filter((one) => one.isConnected && !one.matches(WHOLE));
    const unmarked = controls.filter((one) => one !== focused() && marks(one) === reached.get(one));
    const served = new Set(controls.flatMap(lineage));
    const GROUP = "[role=tablist], [role=radiogroup], label, .player, [data-testid=stMultiSelect], [data-testid=stSelectbox], [data-testid=stNumberInput], [data-testid=stFileUploader]";
    const isPointed = (one) => style(one).cursor === "pointer" && style(parent(one)).cursor !== "pointer";
    const isControl = (one) => (one.matches("a[href], button, input, select, [role=button], [role=tab]") || isPointed(one)) && !one.matches(":disabled, .js-plotly-plot *");
    const missed = shown().filter((one) => isControl(one) && !served.has(one) && !lineage(one).some((outer) => outer.matches(GROUP) && served.has(outer)));
    return [...missed.map((one) => fault("Tab does not reach", one)), ...unmarked.map((one) => fault("The focus does not show", one))];
  }

  const isLoading = (one) => one.matches("img[src]") && !one.complete;
  const isStale = (plot) => Math.abs(plot.querySelector(".main-svg")?.clientWidth - plot.closest("[data-testid=stElementContainer]").clientWidth) > 2;
  const isBusy = () => shown().some((one) => isLoading(one) || one.matches("[data-testid=stSkeleton], [data-testid=stSpinner]") || (one.matches(".js-plotly-plot") && isStale(one)));
  const isDark = () => luminance([[style(document.querySelector(".stApp")).backgroundColor, 1]]) < 0.2;

  return { layout, contrast: () => texts().flatMap(faint), startTabbing, tabbed, keyboard, isBusy, isDark };
})();
