// Plays one item's span, draws marks over it, and seeks from its timeline. Times are the file's.

const MARK_REACH = 0.55; // Seconds for which marks stay in view.
const LIGHT_REACH = 1;
const LEAD_IN = 1.5; // Seconds that play before the moment in question.
const REPAINTS = [300, 2000]; // Milliseconds after the first seek.
const SVG = "http://www.w3.org/2000/svg";

BLOCKS.player = (block) => {
  const { src, kind, name, poster, ratio, height, traces } = block;
  const canvas = h("canvas");
  const media =
    kind === "image"
      ? h("img", { src, alt: name })
      : h(kind === "video" ? "video" : "audio", { src, preload: "auto", playsinline: "" });
  if (kind === "video") media.poster = poster;
  const backdrop = kind === "sound" && h("img", { src: poster, alt: `Spectrogram of ${name}` });
  const stage = h(`.stage.${kind}`, { "--ratio": ratio, "--most": `${Math.max(220, 3 * height)}px` }, backdrop, media, canvas);
  media.onerror = () => stage.replaceChildren(h(".failed", null, "The file has moved, or cannot be read."));
  const hidden = new Set();
  const paint = () => paintMarks(canvas, traces.filter((trace) => !hidden.has(trace)), media.currentTime);
  new ResizeObserver(paint).observe(stage);
  const legend = traces.map((trace, place) => legendEntry(trace, DASHES[place % DASHES.length], hidden, paint));
  const controls = kind !== "image" && transport(block, media, stage, paint);
  return h(".player", null, h(".screen", null, stage), controls, legend.length > 0 && h(".wrap", null, legend));
};

const DASHES = ["none", "7 4", "2 3", "10 3 2 3"];
const SIGNS = { circle: "radio_button_unchecked", cross: "close", square: "crop_square", triangle: "change_history", light: "highlight" };

function dashSample(dashes) {
  const [sample, line] = ["svg", "path"].map((tag) => document.createElementNS(SVG, tag));
  line.setAttribute("d", "M0 2H22");
  line.style.strokeDasharray = dashes;
  sample.append(line);
  return sample;
}

function legendEntry(trace, dashes, hidden, paint) {
  const signs = [trace.marks.length > 0 && icon(SIGNS[trace.shape]), trace.times.length > 0 && dashSample(dashes)];
  const most = trace.weights.length && trace.shape !== "light" ? ` · up to ${Number((100 * Math.max(...trace.weights)).toPrecision(2))}%` : "";
  const entry = h("span.badge", { "--colour": trace.colour }, signs, h("span", null, trace.name + most));
  if (!trace.marks.length) return entry;
  entry.title = "Show or hide these marks";
  clickable(entry, () => {
    entry.classList.toggle("off") ? hidden.add(trace) : hidden.delete(trace);
    paint();
  });
  return entry;
}

function transport({ start, end, at, autoplay, traces }, media, stage, paint) {
  const seek = (time) => (media.currentTime = Math.min(end, Math.max(start, time)));
  const toggle = () => {
    if (!media.paused) return media.pause();
    if (media.currentTime >= end - 0.05) seek(start);
    media.play().catch(() => {});
  };
  const play = h("button.play", { onclick: toggle, "data-key": "p", "aria-label": "Play or pause" }, icon("play_arrow"));
  const volume = h("button", { "aria-label": "Sound on or off", onclick: () => (media.muted = !media.muted) }, icon("volume_up"));
  const slider = h("input", { type: "range", min: start, max: end, step: "any", value: at ?? start, "aria-label": "Time" });
  const clock = h("span.clock", null, "Loading…");
  const element = h(".transport", null, play, h(".timeline", null, curves(traces, start, end), h("i.head"), slider), clock, volume);
  const update = () => {
    if (media.currentTime > end + 0.001) {
      media.pause();
      seek(end);
    }
    const elapsed = Math.max(0, media.currentTime - start);
    slider.value = media.currentTime;
    element.parentElement.style.setProperty("--done", elapsed / (end - start));
    clock.textContent = `${timecode(elapsed)} / ${timecode(end - start)}`;
    play.firstChild.textContent = media.paused ? "play_arrow" : "pause";
    paint();
  };
  const follow = () => {
    if (!media.isConnected) return discard(media);
    update();
    if (!media.paused) requestAnimationFrame(follow);
  };
  slider.oninput = () => seek(Number(slider.value));
  stage.onclick = toggle;
  media.onplay = follow;
  media.onpause = media.onseeking = media.ontimeupdate = () => media.isConnected && update();
  media.onvolumechange = () => (volume.firstChild.textContent = media.muted ? "volume_off" : "volume_up");
  // A busy Chromium can go on showing the first frame after an early seek, until it seeks anew.
  const repaint = () => media.isConnected && media.paused && (media.currentTime += 1e-4);
  media.addEventListener("seeked", () => REPAINTS.forEach((wait) => setTimeout(repaint, wait)), { once: true });
  media.onloadedmetadata = () => {
    seek(autoplay && at != null ? at - LEAD_IN : (at ?? start));
    if (!autoplay) return;
    const back = () => at != null && seek(at);
    media.play().catch(back);
    media.addEventListener("pause", () => media.currentTime >= end - 0.05 && back(), { once: true });
  };
  return element;
}

const timecode = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;

// Each curve is scaled to its own highest point, since modalities have unlike numbers of words.
function curves(traces, start, end) {
  const chart = document.createElementNS(SVG, "svg");
  chart.setAttribute("viewBox", "0 0 1 1");
  chart.setAttribute("preserveAspectRatio", "none");
  traces.forEach(({ times, weights, colour }, place) => {
    if (!times.length) return;
    const top = Math.max(1e-4, ...weights);
    const heights = weights.map((weight) => 1 - (0.92 * weight) / top);
    const points = times.map((time, step) => `${(time - start) / (end - start)},${heights[step]}`);
    const line = document.createElementNS(SVG, "polyline");
    line.setAttribute("points", `-1,2 0,${heights[0]} ${points.join(" ")} 1,${heights.at(-1)} 2,2`);
    line.style.setProperty("--colour", colour);
    line.style.strokeDasharray = DASHES[place % DASHES.length];
    chart.append(line);
  });
  return chart;
}

function paintMarks(canvas, traces, now) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.lineCap = "round";
  for (const { marks, colour, shape } of traces) {
    const nearest = Math.min(...marks.map((mark) => Math.abs(mark[3] - (now ?? 0))));
    if (shape === "light" && marks.length) {
      const lit = marks.filter((mark) => Math.abs(mark[3] - (now ?? 0)) <= Math.min(nearest + 0.01, LIGHT_REACH));
      paintLight(pen, now === undefined ? marks : lit, width, height);
    }
    if (shape === "light" || nearest > MARK_REACH) continue;
    pen.beginPath();
    for (const [x, y, size, time] of marks) {
      if (Math.abs(time - (now ?? 0)) > nearest + 0.09) continue;
      const radius = Math.min(width, height) * Math.min(0.04, Math.max(0.018, size / 6));
      outline(pen, shape, x * width, y * height, radius);
    }
    for (const [style, thickness] of [["rgba(255,255,255,.9)", 4.5], [colour, 2.5]]) {
      Object.assign(pen, { strokeStyle: style, lineWidth: thickness * devicePixelRatio });
      pen.stroke();
    }
  }
}

function outline(pen, shape, x, y, radius) {
  const side = radius * 0.75;
  if (shape === "square") return pen.rect(x - side, y - side, 2 * side, 2 * side);
  if (shape === "circle") {
    pen.moveTo(x + radius, y);
    return pen.arc(x, y, radius, 0, 2 * Math.PI);
  }
  if (shape === "triangle") {
    pen.moveTo(x, y - radius);
    for (const way of [1, -1]) pen.lineTo(x + way * radius, y + side);
    return pen.closePath();
  }
  for (const slope of [1, -1]) {
    pen.moveTo(x - side, y - slope * side);
    pen.lineTo(x + side, y + slope * side);
  }
}
