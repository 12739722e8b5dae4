const player = new Audio();
let playing = null;

function show(button) {
  playing?.setAttribute("aria-pressed", "false");
  playing = button;
  playing?.setAttribute("aria-pressed", "true");
}

player.addEventListener("ended", () => show(null));
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-sound]");
  if (!button) return;
  player.pause();
  show(button === playing ? null : button);
  if (!playing) return;
  player.src = button.dataset.sound;
  player.play().catch(() => playing === button && show(null));
});
