// A job's progress, which the browser fetches by itself: the page runs again only when it ends.

const ended = (window.endedJobs ??= new Set()); // A job may be shown twice.
const IDLE = 10_000; // Milliseconds

// A page that is being worked in is not interrupted, and hears of the end in a pause.
if (window.lastInput === undefined) {
  window.lastInput = -IDLE;
  for (const name of ["click", "keydown"]) addEventListener(name, () => (window.lastInput = performance.now()), true);
}

export default function ({ data, parentElement, setTriggerValue }) {
  const part = (selector) => parentElement.querySelector(selector);
  let timer;
  let isShown = true;

  function show({ title, fraction, words }) {
    const percent = Math.round(100 * fraction);
    part(".name").textContent = title;
    part(".note").textContent = words;
    part(".percent").textContent = `${percent}%`;
    part(".track").setAttribute("aria-valuenow", percent);
    part(".track i").style.width = `${percent}%`;
  }

  async function look() {
    const answer = await fetch(data.url).catch(() => null);
    const progress = answer?.ok ? await answer.json() : undefined;
    if (!isShown) return;
    if (progress) show(progress);
    if (progress === null) part(".note").textContent = "Ended";
    const isWanted = data.isAwaited || performance.now() - window.lastInput > IDLE;
    if (progress === null && isWanted && !ended.has(data.url)) {
      ended.add(data.url);
      setTimeout(() => ended.delete(data.url), 3000); // Should the page not hear of it
      setTriggerValue("ended", true);
    }
    timer = setTimeout(look, 1000 * data.seconds);
  }

  show(data.progress);
  part(".job").stop?.();
  timer = setTimeout(look, 1000 * data.seconds);
  return (part(".job").stop = () => {
    isShown = false;
    clearTimeout(timer);
  });
}
