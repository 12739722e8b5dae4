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

// Each strip is a window on one row of the sheet.
BLOCKS.sheet = ({ src, name, rows, columns, is_sound }) => {
  const strips = Array.from({ length: rows }, (_, row) => {
    const image = h("img", { src, alt: `${name} word ${row + 1}`, loading: "lazy", fetchpriority: "low", "--row": row });
    const strip = h(".strip", null, image, is_sound && icon("play_circle"));
    image.onload = () => strip.classList.add("loaded");
    image.onerror = () => strip.parentElement?.replaceWith(h(".note", null, "The media cannot be read."));
    if (is_sound) clickable(strip, () => playSnippet(`${src}&sound=${row}`, strip));
    return strip;
  });
  return h(`.sheet.rows-${rows}`, { "--columns": columns }, strips);
};

function playSnippet(src, strip) {
  snippet.onended?.();
  snippet.src = src;
  snippet.onplaying = () => strip.classList.add("playing");
  snippet.onended = () => strip.classList.remove("playing");
  snippet.play().catch(() => {});
}
