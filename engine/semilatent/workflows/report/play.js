const player = new Audio();
const screen = Object.assign(document.createElement("video"), { muted: true, playsInline: true });
let playing = null;

function show(button) {
  player.pause();
  screen.remove();
  playing?.setAttribute("aria-pressed", "false");
  playing = button;
  playing?.setAttribute("aria-pressed", "true");
}

function start(element, address, button) {
  element.src = address;
  element.play().catch(() => playing === button && show(null));
}

for (const element of [player, screen]) element.addEventListener("ended", () => show(null));
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-sound]");
  if (!button) return;
  show(button === playing ? null : button);
  if (!playing) return;
  const { sound, film } = button.dataset;
  if (sound) start(player, sound, button);
  if (!film) return;
  button.before(screen);
  start(screen, film, button);
});
