// A job's progress, which the browser fetches by itself: the page runs again only when it ends.

const ended = (window.endedJobs ??= new Set());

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
    const isNews = progress === null && !ended.has(data.url); // The job may be shown twice.
    if (isNews) {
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
