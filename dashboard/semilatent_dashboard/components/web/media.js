// Posters, and sheets of words.

const PREVIEW_AFTER = 350; // Milliseconds of hovering.

BLOCKS.poster = ({ src, name, kind, length, preview }) => {
  const image = h("img", { src, alt: name, fetchpriority: "high", decoding: "async" });
  image.onerror = () => image.replaceWith(icon("hide_image"));
  const sign = { video: "play_arrow", sound: "volume_up" }[kind];
  const element = h(`.poster.${kind}`, null, image, sign && h("span.length", null, icon(sign), length));
  if (!preview) return element;
  let timer;
  element.onpointerenter = () => {
    timer = setTimeout(() => image.after(h("video", { src: preview, oncanplay: playMuted })), PREVIEW_AFTER);
  };
  element.onpointerleave = () => {
    clearTimeout(timer);
    element.querySelectorAll("video").forEach(discard);
  };
  return element;
};

function playMuted({ target }) {
  target.muted = true;
  target.play().catch(() => {});
}

// A removed element keeps its connection, and a browser allows only six.
function discard(media) {
  media.remove();
  media.removeAttribute("src");
  media.load();
}

const snippet = new Audio();

// A sheet may have to be cut from the media first. Asking for all at once would hold every
// connection, and keep the server at work on pages that have been left.
const sheets = { waiting: [], free: 2 };

function loadSheets() {
  while (sheets.free && sheets.waiting.length) {
    const sheet = sheets.waiting.shift();
    if (!sheet.isConnected) continue;
    sheets.free -= 1;
    const images = [...sheet.querySelectorAll("img")];
    for (const image of images) image.src = sheet.dataset.src;
    images[0].decode().catch(() => {}).then(() => {
      sheets.free += 1;
      loadSheets();
    });
  }
}

function loadWhenSeen(sheet) {
  const watcher = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    sheets.waiting.push(sheet);
    loadSheets();
  }, { scrollMargin: "400px" });
  watcher.observe(sheet);
  return sheet;
}

// Each strip is a window on one row of the sheet.
BLOCKS.sheet = ({ src, name, rows, columns, is_sound }) => {
  const strips = Array.from({ length: rows }, (_, row) => {
    const image = h("img", { alt: `${name} word ${row + 1}`, "--row": row });
    const strip = h(".strip", null, image, is_sound && icon("play_circle"));
    image.onload = () => strip.classList.add("loaded");
    image.onerror = () => strip.parentElement?.replaceWith(h(".note", null, "The media cannot be read."));
    if (is_sound) clickable(strip, () => playSnippet(`${src}&sound=${row}`, strip));
    return strip;
  });
  return loadWhenSeen(h(`.sheet.rows-${rows}`, { "--columns": columns, "data-src": src }, strips));
};

function playSnippet(src, strip) {
  snippet.onended?.();
  snippet.src = src;
  snippet.onplaying = () => strip.classList.add("playing");
  snippet.onended = () => strip.classList.remove("playing");
  snippet.play().catch(() => {});
}
